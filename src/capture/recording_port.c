#include "capture/recording_port.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "wire/packet.h"
#include "wire/segments.h"

/* On an adapter the view is dozens of reads from sysfs. One with no LID yet is soon out of date. */
#define VIEW_LIFETIME SECOND

enum direction { SENT, RECEIVED };

struct recording_port {
    struct mad_port port;
    struct mad_port *inner;
    struct recorder *recorder;
    struct mad_port_view view;
    uint64_t view_expires;
    bool segments[UINT8_MAX + 1]; /* by class: whether the port runs RMPP */
};

static struct recording_port *self_of(struct mad_port *port)
{
    return (struct recording_port *)port;
}

static struct grh global_header(const struct recording_port *self,
                                const struct mad_address *address, enum direction direction)
{
    struct grh grh = {0};
    struct gid *ours = direction == SENT ? grh_edit_sgid(&grh) : grh_edit_dgid(&grh);
    struct gid *theirs = direction == SENT ? grh_edit_dgid(&grh) : grh_edit_sgid(&grh);
    gid_set_prefix(ours, self->view.gid_prefix);
    gid_set_guid(ours, self->port.guid);
    memcpy(theirs, address->gid, sizeof *theirs);
    grh_set_tclass(&grh, address->traffic_class);
    grh_set_flow_label(&grh, address->flow_label);
    grh_set_hop_limit(&grh, address->hop_limit);
    return grh;
}

static struct envelope envelope_of(struct recording_port *self, const struct datagram *datagram,
                                   enum direction direction, uint64_t now)
{
    const struct mad_address *address = &datagram->address;
    bool is_smp = class_is_smp(mad_mgmt_class(datagram->mad));
    uint16_t our_lid = LID_PERMISSIVE;
    if (address->lid != LID_PERMISSIVE) {
        if (now >= self->view_expires) {
            self->inner->ops->view(self->inner, &self->view);
            self->view_expires = now + (self->view.lid ? VIEW_LIFETIME : MILLISECOND);
        }
        our_lid = self->view.lid | address->path_bits;
    }
    uint32_t their_qp = is_smp ? 0 : address->qp;
    return (struct envelope){
        .time = now,
        .vl = is_smp ? VL_MANAGEMENT : 0,
        .sl = address->sl,
        .slid = direction == SENT ? our_lid : address->lid,
        .dlid = direction == SENT ? address->lid : our_lid,
        .pkey = PKEY_DEFAULT,
        .source_qp = direction == SENT ? !is_smp : their_qp,
        .dest_qp = direction == SENT ? their_qp : !is_smp,
    };
}

static void record(struct recording_port *self, const struct datagram *datagram,
                   enum direction direction, uint64_t now)
{
    const struct mad *mad = datagram->mad;
    struct envelope envelope = envelope_of(self, datagram, direction, now);
    envelope.has_grh = datagram->address.has_grh;
    if (envelope.has_grh)
        envelope.grh = global_header(self, &datagram->address, direction);
    /* Only replies show the half of our TIDs that the kernel sets, so both go without it. */
    envelope.halves_tid = mad_is_response(mad) == (direction == RECEIVED);

    uint8_t bytes[MAD_SIZE];
    if (self->segments[mad_mgmt_class(mad)] && rmpp_is_active(mad)) {
        for (uint32_t number = 1; number <= rmpp_segment_count(mad, datagram->length); number++) {
            rmpp_cut_segment(mad, datagram->length, number, (struct mad *)bytes);
            recorder_add_datagram(self->recorder, &envelope, (struct mad *)bytes);
        }
        return;
    }
    if (datagram->length < MAD_SIZE)
        mad = memcpy(memset(bytes, 0, MAD_SIZE), mad, datagram->length);
    recorder_add_datagram(self->recorder, &envelope, mad);
}

static int send_datagram(struct mad_port *port, const struct datagram *datagram,
                         unsigned timeout_ms)
{
    struct recording_port *self = self_of(port);
    uint64_t now = clock_now();
    int cause = self->inner->ops->send(self->inner, datagram, timeout_ms);
    if (!cause)
        record(self, datagram, SENT, now);
    return cause;
}

static bool receive_datagram(struct mad_port *port, struct datagram *datagram)
{
    struct recording_port *self = self_of(port);
    bool arrived = self->inner->ops->receive(self->inner, datagram);
    if (arrived && !datagram->timed_out && datagram->length >= sizeof(struct rmpp_mad))
        record(self, datagram, RECEIVED, clock_now());
    return arrived;
}

static bool add_agent(struct mad_port *port, const struct mad_agent *agent, struct error *error)
{
    struct recording_port *self = self_of(port);
    self->segments[agent->mgmt_class] = agent->rmpp;
    bool added = self->inner->ops->add_agent(self->inner, agent, error);
    port->fd = self->inner->fd;
    return added;
}

static bool claim_sm(struct mad_port *port, struct error *error)
{
    struct mad_port *inner = self_of(port)->inner;
    return inner->ops->claim_sm(inner, error);
}

static uint64_t poll_port(struct mad_port *port, uint64_t now)
{
    struct mad_port *inner = self_of(port)->inner;
    return inner->ops->poll(inner, now);
}

static void view_port(struct mad_port *port, struct mad_port_view *view)
{
    struct recording_port *self = self_of(port);
    self->inner->ops->view(self->inner, &self->view);
    *view = self->view;
}

static bool has_failed(struct mad_port *port, struct error *error)
{
    struct mad_port *inner = self_of(port)->inner;
    return inner->ops->failed(inner, error);
}

static void close_port(struct mad_port *port)
{
    struct mad_port *inner = self_of(port)->inner;
    inner->ops->close(inner);
    free(port);
}

struct mad_port *recording_port_open(struct mad_port *inner, struct recorder *recorder)
{
    static const struct mad_port_ops ops = {
        .add_agent = add_agent,
        .claim_sm = claim_sm,
        .send = send_datagram,
        .receive = receive_datagram,
        .poll = poll_port,
        .view = view_port,
        .failed = has_failed,
        .close = close_port,
    };
    struct recording_port *self = NEW(struct recording_port);
    *self = (struct recording_port){.port = *inner, .inner = inner, .recorder = recorder};
    self->port.ops = &ops;
    return &self->port;
}
