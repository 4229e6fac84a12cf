#include "transport/umad_port.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/thread.h"
#include "transport/inbox.h"
#include "transport/umad_address.h"

enum { CLASSES = 256, RMPP_VERSION = 1, LONG_BITS = CHAR_BIT * sizeof(long) };

/* One open umad device, and the thread that reads it. */
struct device {
    struct umad_place place;
    int id; /* negative while closed */
    struct inbox *inbox;
    pthread_t receiver;
    bool receiving;
    struct buffer message; /* the receiver's */
    atomic_int failure;
};

struct umad_mad_port {
    struct mad_port port;
    struct device devices[2];
    struct device *smi;
    struct device *gsi; /* the same one, except on a multi-plane adapter */
    int agents[CLASSES];
    int issm;
    struct inbox inbox;
    struct buffer outgoing;
};

static struct umad_mad_port *self_of(struct mad_port *port)
{
    return (struct umad_mad_port *)port;
}

static struct device *device_for(const struct umad_mad_port *self, unsigned mgmt_class)
{
    return class_is_smp(mgmt_class) ? self->smi : self->gsi;
}

static bool step_failed(const struct device *device, const char *step, int cause,
                        const char *advice, struct error *error)
{
    return FAIL(error, ERROR_UNREACHABLE, "%s port %d: %s: %s%s", device->place.adapter,
                device->place.port, step, strerror(cause), advice);
}

/* AddressSanitizer does not see a cancelled thread unwind, and then trips on its own marks. */
#define CANCELLED_HERE __attribute__((no_sanitize_address))

/* Returns the length of the MAD, or a negative errno value. The thread may be cancelled here alone.
 */
CANCELLED_HERE static int receive_one(struct device *device)
{
    int length = (int)(device->message.room - umad_size());
    errno = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    int result = umad_recv(device->id, device->message.bytes, &length, -1);
    int cause = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    /* A message that does not fit stays at the head of the queue, and `length` is its size. */
    if (result == -ENOSPC)
        buffer_grow(&device->message, umad_size() + (size_t)length);
    if (result >= 0)
        return length;
    return result == -EIO && cause ? -cause : result;
}

CANCELLED_HERE static void *receive_all(void *argument)
{
    struct device *device = argument;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    for (;;) {
        int length = receive_one(device);
        void *message = device->message.bytes;
        if (length >= (int)sizeof(struct mad)) {
            bool awaited = umad_status(message) || mad_is_response(umad_get_mad(message));
            inbox_put(device->inbox, message, umad_size() + (size_t)length, !awaited);
        } else if (length < 0 && length != -ENOSPC && length != -EINTR && length != -EAGAIN &&
                   length != -ETIMEDOUT) {
            device->failure = -length;
            inbox_put(device->inbox, "", 0, false); /* wakes the owner */
            return NULL;
        }
    }
}

static bool open_device(struct device *device, const struct umad_place *place, struct error *error)
{
    device->place = *place;
    errno = 0;
    device->id = umad_open_port(place->adapter, place->port);
    if (device->id < 0) {
        /* The result is -EIO whatever went wrong with the device file. */
        int cause = device->id == -EIO && errno ? errno : -device->id;
        const char *advice = cause == EACCES || cause == EPERM
                                 ? " (it takes root, or access to /dev/infiniband)"
                                 : " (is the ib_umad module loaded?)";
        return step_failed(device, "opening its umad device", cause, advice, error);
    }
    /* umad_size is right only once a port is open. */
    buffer_grow(&device->message, umad_size() + MAD_SIZE);
    int failure = thread_start(&device->receiver, receive_all, device);
    device->receiving = !failure;
    return !failure || step_failed(device, "starting a thread", failure, "", error);
}

static void close_device(struct device *device)
{
    if (device->receiving) {
        pthread_cancel(device->receiver);
        pthread_join(device->receiver, NULL);
    }
    if (device->id >= 0)
        umad_close_port(device->id);
    buffer_free(&device->message);
}

static int register_agent(const struct device *device, const struct mad_agent *agent)
{
    long methods[16 / sizeof(long)] = {0};
    for (unsigned method = 0; method < 64; method++)
        if (agent->methods & METHOD_BIT(method))
            methods[method / LONG_BITS] |= (long)(1UL << method % LONG_BITS);

    uint8_t rmpp = agent->rmpp ? RMPP_VERSION : 0;
    if (!agent->oui)
        return umad_register(device->id, agent->mgmt_class, agent->class_version, rmpp, methods);
    uint8_t oui[3];
    wire_put(oui, 0, 24, agent->oui);
    return umad_register_oui(device->id, agent->mgmt_class, rmpp, oui, methods);
}

static bool add_agent(struct mad_port *port, const struct mad_agent *agent, struct error *error)
{
    struct umad_mad_port *self = self_of(port);
    const struct device *device = device_for(self, agent->mgmt_class);
    int id = register_agent(device, agent);
    if (id >= 0) {
        self->agents[agent->mgmt_class] = id;
        return true;
    }
    int cause = errno; /* the result is always -EPERM */
    const char *advice = "";
    if (cause == EINVAL && agent->methods)
        advice = " (another program serves this class here, such as a running subnet manager)";
    else if (cause == EPROTONOSUPPORT)
        advice = " (the port has no QP0, as on a virtual function)";
    char step[32];
    snprintf(step, sizeof step, "registering class 0x%02x", agent->mgmt_class);
    return step_failed(device, step, cause, advice, error);
}

static bool claim_sm(struct mad_port *port, struct error *error)
{
    struct umad_mad_port *self = self_of(port);
    const struct umad_place *place = &self->smi->place;
    char path[PATH_MAX];
    int result = umad_get_issm_path(place->adapter, place->port, path, sizeof path);
    if (result < 0)
        return step_failed(self->smi, "finding its issm device", -result, "", error);
    self->issm = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (self->issm >= 0)
        return true;
    const char *advice = errno == EAGAIN ? " (another subnet manager holds it)" : "";
    return step_failed(self->smi, "opening its issm device", errno, advice, error);
}

static int send_datagram(struct mad_port *port, const struct datagram *datagram,
                         unsigned timeout_ms)
{
    struct umad_mad_port *self = self_of(port);
    unsigned mgmt_class = mad_mgmt_class(datagram->mad);
    struct ib_user_mad header = {.addr = address_to_umad(&datagram->address)};
    self->outgoing.length = 0;
    buffer_add(&self->outgoing, &header, umad_size());
    buffer_add(&self->outgoing, datagram->mad, datagram->length);

    int retries = (int)datagram_retries(datagram);
    errno = EIO;
    int result = umad_send(device_for(self, mgmt_class)->id, self->agents[mgmt_class],
                           self->outgoing.bytes, (int)datagram->length, (int)timeout_ms, retries);
    return result < 0 ? errno : 0;
}

static bool receive_datagram(struct mad_port *port, struct datagram *datagram)
{
    size_t length;
    void *message = inbox_take(&self_of(port)->inbox, &length);
    if (!message || !length)
        return false;
    datagram->address = address_from_umad(umad_get_mad_addr(message));
    datagram->mad = umad_get_mad(message);
    datagram->length = length - umad_size();
    datagram->timed_out = umad_status(message) != 0;
    return true;
}

static uint64_t poll_port(struct mad_port *port, uint64_t now)
{
    return inbox_wait(&self_of(port)->inbox) ? NEVER : now;
}

static void view_port(struct mad_port *port, struct mad_port_view *view)
{
    const struct umad_place *place = &self_of(port)->gsi->place;
    umad_port_t state;
    *view = (struct mad_port_view){0};
    if (umad_get_port(place->adapter, place->port, &state) < 0)
        return;
    view->lid = (uint16_t)state.base_lid;
    view->sm_lid = (uint16_t)state.sm_lid;
    view->sm_sl = (uint8_t)state.sm_sl;
    view->state = (uint8_t)state.state;
    view->gid_prefix = be64toh(state.gid_prefix);
    view->default_pkey_index = default_pkey_index(state.pkeys, state.pkeys_size);
    umad_release_port(&state);
}

static bool has_failed(struct mad_port *port, struct error *error)
{
    const struct umad_mad_port *self = self_of(port);
    const struct device *device = self->smi->failure ? self->smi : self->gsi;
    if (device->failure)
        step_failed(device, "receiving", device->failure, " (was the adapter removed?)", error);
    return device->failure != 0;
}

static void close_port(struct mad_port *port)
{
    struct umad_mad_port *self = self_of(port);
    if (self->issm >= 0)
        close(self->issm);
    close_device(&self->devices[0]);
    close_device(&self->devices[1]);
    inbox_free(&self->inbox);
    buffer_free(&self->outgoing);
    free(self);
    umad_done();
}

static const struct mad_port_ops umad_ops = {
    .add_agent = add_agent,
    .claim_sm = claim_sm,
    .send = send_datagram,
    .receive = receive_datagram,
    .poll = poll_port,
    .view = view_port,
    .failed = has_failed,
    .close = close_port,
};

static bool open_devices(struct umad_mad_port *self, const struct umad_choice *choice,
                         struct error *error)
{
    if (!inbox_init(&self->inbox))
        return FAIL(error, ERROR_UNREACHABLE, "%s: eventfd: %s", self->port.name, strerror(errno));
    self->port.fd = self->inbox.fd;
    if (!open_device(self->smi, &choice->smi, error))
        return false;
    if (strcmp(choice->smi.adapter, choice->gsi.adapter) == 0)
        return true;
    self->gsi = &self->devices[1];
    return open_device(self->gsi, &choice->gsi, error);
}

struct mad_port *umad_port_open(const struct umad_wish *wish, struct error *error)
{
    struct umad_choice choice;
    umad_init();
    if (!umad_choose(wish, &choice, error))
        return NULL;

    struct umad_mad_port *self = NEW(struct umad_mad_port);
    self->port.ops = &umad_ops;
    self->port.guid = choice.guid;
    self->port.number = (uint8_t)choice.smi.port;
    snprintf(self->port.name, sizeof self->port.name, "%s port %d", choice.smi.adapter,
             choice.smi.port);
    for (size_t i = 0; i < COUNT_OF(self->devices); i++) {
        self->devices[i].id = -1;
        self->devices[i].inbox = &self->inbox;
    }
    self->smi = self->gsi = &self->devices[0];
    self->issm = -1;
    memset(self->agents, -1, sizeof self->agents);
    if (open_devices(self, &choice, error))
        return &self->port;
    close_port(&self->port);
    return NULL;
}
