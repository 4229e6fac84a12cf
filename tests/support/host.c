#include "support/host.h"

enum { TIMEOUT_MS = 1000 };

void host_open_at(struct host *host, struct rig *rig, uint32_t port)
{
    const struct mad_agent agent = {.mgmt_class = CLASS_SA,
                                    .class_version = SA_CLASS_VERSION,
                                    .rmpp = true,
                                    .methods = METHOD_BIT(METHOD_REPORT)};
    struct error error;
    *host = (struct host){.rig = rig, .port = sim_open_port(rig->sim, port), .index = port};
    assert_ok(host->port->ops->add_agent(host->port, &agent, &error), error);
}

void host_open(struct host *host, struct rig *rig, const char *name)
{
    host_open_at(host, rig, rig_port(rig, name));
}

void host_close(struct host *host)
{
    host->port->ops->close(host->port);
    buffer_free(&host->reply);
    ARRAY_FREE(host->reports);
}

uint16_t host_lid(const struct host *host)
{
    return port_info_lid(sim_port_info(host->rig->sim, host->index));
}

struct gid host_gid(const struct host *host)
{
    struct gid gid;
    gid_set_prefix(&gid, port_info_gid_prefix(sim_port_info(host->rig->sim, host->index)));
    gid_set_guid(&gid, host->port->guid);
    return gid;
}

void host_send(struct host *host, unsigned method, unsigned attribute, uint64_t mask,
               const void *record, size_t size)
{
    struct mad_port_view view;
    host->port->ops->view(host->port, &view);
    struct sa_mad request = {0};
    struct mad *header = sa_mad_edit_header(&request);
    mad_set_base_version(header, MAD_BASE_VERSION);
    mad_set_mgmt_class(header, CLASS_SA);
    mad_set_class_version(header, SA_CLASS_VERSION);
    mad_set_method(header, method);
    mad_set_tid(header, ++host->tid);
    mad_set_attribute(header, attribute);
    mad_set_modifier(header, host->modifier);
    sa_mad_set_sm_key(&request, host->sa_key);
    sa_mad_set_component_mask(&request, mask);
    memcpy(sa_mad_edit_data(&request), record, size);
    struct mad_address address = {
        .lid = view.sm_lid, .qp = 1, .pkey_index = view.default_pkey_index};
    int failure = host->port->ops->send(
        host->port, &(struct datagram){address, header, MAD_SIZE, false}, TIMEOUT_MS);
    host->status = failure ? HOST_NO_REPLY : HOST_WAITING;
}

static void take_report(struct host *host, const struct datagram *datagram)
{
    struct sa_mad reply = *(const struct sa_mad *)datagram->mad;
    ARRAY_PUSH(host->reports, *(const struct sa_notice *)sa_mad_data(&reply));
    mad_set_method(sa_mad_edit_header(&reply), METHOD_REPORT_RESP);
    if (!host->is_deaf)
        host->port->ops->send(
            host->port,
            &(struct datagram){datagram->address, sa_mad_header(&reply), MAD_SIZE, false}, 0);
}

bool host_poll(void *context)
{
    struct host *host = context;
    struct datagram datagram;
    host->port->ops->poll(host->port, host->rig->now);
    while (host->port->ops->receive(host->port, &datagram)) {
        if (!datagram.timed_out && mad_method(datagram.mad) == METHOD_REPORT) {
            take_report(host, &datagram);
        } else if ((uint32_t)mad_tid(datagram.mad) == host->tid) {
            host->status = datagram.timed_out ? HOST_NO_REPLY : mad_status(datagram.mad);
            host->replier = datagram.address.lid;
            host->reply.length = 0;
            buffer_add(&host->reply, datagram.mad, datagram.length);
        }
    }
    return host->status != HOST_WAITING;
}

int host_call(struct host *host, unsigned method, unsigned attribute, uint64_t mask, void *record,
              size_t size)
{
    host_send(host, method, attribute, mask, record, size);
    assert_true(rig_run_until(host->rig, host_poll, host, 10 * SECOND));
    if (host->status == 0 && host->reply.length >= SA_HEADER_SIZE + size)
        memcpy(record, host->reply.bytes + SA_HEADER_SIZE, size);
    return host->status;
}

int host_count(struct host *host, unsigned attribute, uint64_t mask, const void *record,
               size_t size)
{
    host_send(host, METHOD_GET_TABLE, attribute, mask, record, size);
    assert_true(rig_run_until(host->rig, host_poll, host, 10 * SECOND));
    if (host->status)
        return -abs(host->status);
    size_t stride = 8 * (size_t)sa_mad_attribute_offset((const struct sa_mad *)host->reply.bytes);
    return stride ? (int)((host->reply.length - SA_HEADER_SIZE) / stride) : 0;
}

struct member_record broadcast_join(const struct host *host, uint16_t pkey)
{
    struct member_record record = {0};
    gid_set_prefix(member_record_edit_mgid(&record),
                   UINT64_C(0xff12401b) << 32 | (uint32_t)(pkey | PKEY_FULL_MEMBER) << 16);
    gid_set_guid(member_record_edit_mgid(&record), 0xffffffff);
    *member_record_edit_port_gid(&record) = host_gid(host);
    member_record_set_p_key(&record, pkey | PKEY_FULL_MEMBER);
    member_record_set_join_state(&record, JOIN_FULL);
    return record;
}

struct member_record numbered_join(const struct host *host, uint32_t number)
{
    struct member_record record = broadcast_join(host, PKEY_DEFAULT);
    gid_set_prefix(member_record_edit_mgid(&record), UINT64_C(0xff124001ffff0000));
    gid_set_guid(member_record_edit_mgid(&record), number);
    member_record_set_q_key(&record, 0x01234567);
    return record;
}

static void flood(const struct rig *rig, uint16_t mlid, uint32_t exit, bool *reached)
{
    uint32_t entry = sim_cable(rig->sim, exit);
    if (entry == NONE || port_info_port_state(sim_port_info(rig->sim, entry)) != PORT_ACTIVE)
        return;
    const struct port *port = &rig->fabric.ports.at[entry];
    const struct node *node = port_node(&rig->fabric, port);
    uint32_t end = port_index(&rig->fabric, port_end(&rig->fabric, port));
    if (reached[end])
        fail_msg("MLID %#x gets to %s twice", mlid, node->description);
    reached[end] = true;
    unsigned top = node_is_switch(node)
                       ? switch_info_multicast_fdb_top(sim_switch_info(rig->sim, port->node))
                       : 0;
    for (unsigned number = 1; node_is_switch(node) && number <= node->port_count; number++)
        if (number != port->number && (!top || mlid <= top) &&
            sim_multicast_route(rig->sim, port->node, mlid, number))
            flood(rig, mlid, node->first_port + number, reached);
}

bool multicast_arrives(const struct rig *rig, uint16_t mlid, uint32_t from, uint32_t to)
{
    bool *reached = NEW_ARRAY(bool, rig->fabric.ports.count);
    flood(rig, mlid, from, reached);
    bool arrives = reached[to];
    free(reached);
    return arrives;
}
