#include "cli/sim_channel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/buffer.h"
#include "sim/client.h"
#include "transport/umad_address.h"
#include "wire/general.h"

_Static_assert((int)SHIM_MAX_MESSAGE == (int)SIM_MAX_MESSAGE, "one limit");

struct channel {
    struct exchange *exchange;
    struct sim_client *client;
    struct shim_shared *shared;
    int bell;
    struct event *kicked;
    struct event *again; /* a turn after the others have had theirs */
    struct event *bell_closed;
    void (*hang_up)(void *context);
    void *context;

    /* The send that is being read. */
    uint32_t read_at;
    struct ib_user_mad header; /* its length is 0 between sends */
    struct buffer message;
    int last_result;
    bool is_broken;

    /* The datagram that is being written. */
    uint32_t write_at;
    const uint8_t *unwritten;
    size_t unwritten_length;
    bool is_listed;
};

static bool begin_delivery(struct channel *channel)
{
    struct datagram datagram;
    int agent = sim_client_receive(channel->client, &datagram);
    if (agent < 0)
        return false;
    struct ib_user_mad header = {
        .agent_id = (uint32_t)agent,
        .status = datagram.timed_out ? ETIMEDOUT : 0,
        .length = (uint32_t)(sizeof header + datagram.length),
        .addr = address_to_umad(&datagram.address),
    };
    header.addr.qkey = 0;
    channel->write_at = ring_put(&channel->shared->mail, channel->write_at, &header, sizeof header);
    channel->unwritten = (const uint8_t *)datagram.mad;
    channel->unwritten_length = datagram.length;
    return true;
}

/* A header is published together with its first MAD_SIZE bytes, which ENOSPC must show. */
static void deliver(struct channel *channel)
{
    struct shim_shared *shared = channel->shared;
    uint32_t started_at = channel->write_at;
    uint32_t limit = started_at + ring_room(&shared->mail, started_at);
    while (limit - channel->write_at >= sizeof(struct ib_user_mad) + MAD_SIZE &&
           (channel->unwritten_length || begin_delivery(channel))) {
        uint32_t part = ring_least(channel->unwritten_length, limit - channel->write_at);
        channel->write_at = ring_put(&shared->mail, channel->write_at, channel->unwritten, part);
        channel->unwritten += part;
        channel->unwritten_length -= part;
    }
    bool has_backlog = channel->unwritten_length || sim_client_has_mail(channel->client);
    if (shared->has_backlog != has_backlog)
        shared->has_backlog = has_backlog;
    if (channel->write_at == started_at && !has_backlog)
        return;
    shared->mail.written = channel->write_at;
    if (!shared->rung && !atomic_exchange(&shared->rung, true))
        send(channel->bell, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void note_mail(void *context)
{
    struct channel *channel = context;
    if (channel->is_listed)
        return;
    channel->is_listed = true;
    ARRAY_PUSH(channel->exchange->with_mail, channel);
}

static uint64_t run_exchange(void *context, uint64_t now)
{
    struct exchange *exchange = context;
    uint64_t deadline = sim_advance(exchange->sim, now);
    FOR_EACH (channel, exchange->with_mail) {
        if (*channel) {
            (*channel)->is_listed = false;
            deliver(*channel);
        }
    }
    exchange->with_mail.count = 0;
    return deadline;
}

void exchange_start(struct exchange *exchange)
{
    exchange->task = loop_add_task(exchange->loop, run_exchange, exchange, -1);
}

static void carry_out_send(struct channel *channel)
{
    const struct ib_user_mad *header = &channel->header;
    /* A manager opens issm and then reads its own PortInfo. */
    if (header->status == SHIM_SENDER_WAITS)
        issm_catch_up(channel->exchange->issm);
    struct datagram datagram = {
        .address = address_from_umad(&header->addr),
        .mad = (const struct mad *)channel->message.bytes,
        .length = channel->message.length,
    };
    channel->last_result = -sim_client_send(channel->client, header->agent_id, &datagram,
                                            header->timeout_ms, header->retries);
    channel->header.length = 0;
    channel->message.length = 0;
    if (channel->message.room > RING_SIZE)
        buffer_free(&channel->message);
}

/* Takes what the ring holds now and no more, so that no program can keep the others waiting. */
static void take_sends(struct channel *channel)
{
    struct ring *ring = &channel->shared->sends;
    struct ib_user_mad *header = &channel->header;
    struct buffer *message = &channel->message;
    sim_advance(channel->exchange->sim, clock_now());
    uint32_t at = channel->read_at;
    uint32_t end = at + ring_filled(ring, at);
    while (at != end && !channel->is_broken) {
        if (!header->length) {
            channel->is_broken = end - at < sizeof *header;
            at = ring_get(ring, at, header, sizeof *header);
            channel->is_broken |= header->length - sizeof *header > SHIM_MAX_MESSAGE;
            if (channel->is_broken)
                break;
        }
        size_t missing = header->length - sizeof *header - message->length;
        uint32_t part = ring_least(missing, end - at);
        if (message->length + part >= message->room)
            buffer_grow(message, part);
        at = ring_get(ring, at, message->bytes + message->length, part);
        message->length += part;
        if (part == missing)
            carry_out_send(channel);
    }
    atomic_store_explicit(&ring->read, channel->read_at = at, memory_order_release);
    task_wake(channel->exchange->task);
}

static void on_kick(evutil_socket_t fd, short events, void *context)
{
    (void)fd, (void)events;
    struct channel *channel = context;
    struct shim_shared *shared = channel->shared;
    take_sends(channel);
    if (channel->is_broken) {
        channel->hang_up(channel->context);
        return;
    }
    shared->needs_kick = true;
    if (ring_filled(&shared->sends, channel->read_at) &&
        atomic_exchange(&shared->needs_kick, false))
        evtimer_add(channel->again, &(struct timeval){0});
}

static void on_bell_closed(evutil_socket_t fd, short events, void *context)
{
    (void)fd, (void)events;
    struct channel *channel = context;
    channel->hang_up(channel->context);
}

int channel_call(struct channel *channel, const struct shim_request *request)
{
    take_sends(channel);
    deliver(channel);
    const struct umad_reg_attr *wanted = &request->agent;
    if (channel->is_broken)
        return -ENODEV;
    if (request->call == SHIM_CATCH_UP)
        return channel->last_result;
    if (request->call == SHIM_UNREGISTER)
        return -sim_client_unregister(channel->client, request->number);
    if (wanted->rmpp_version > RMPP_VERSION)
        return -EINVAL;
    struct sim_agent agent = {
        .mgmt_class = wanted->mgmt_class,
        .class_version = wanted->mgmt_class_version,
        .rmpp = wanted->rmpp_version && !(wanted->flags & UMAD_USER_RMPP),
        .oui = wanted->oui,
        .methods = {wanted->method_mask[0], wanted->method_mask[1]},
    };
    return sim_client_register(channel->client, &agent);
}

/* The seals keep a program from shrinking it under the simulator. */
static struct shim_shared *map_shared(int memory)
{
    if (ftruncate(memory, sizeof(struct shim_shared)) < 0 ||
        fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
        return NULL;
    void *shared =
        mmap(NULL, sizeof(struct shim_shared), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    return shared == MAP_FAILED ? NULL : shared;
}

static struct event *watch(struct channel *channel, int fd, short how, event_callback_fn handle)
{
    struct event *event = event_new(loop_base(channel->exchange->loop), fd,
                                    (short)(EV_READ | EV_PERSIST | how), handle, channel);
    event_add(event, NULL);
    return event;
}

struct channel *channel_open(struct exchange *exchange, uint32_t port,
                             int descriptors[SHIM_DESCRIPTORS], void (*hang_up)(void *context),
                             void *context)
{
    int bell[2] = {-1, -1};
    int memory = memfd_create("ibweave", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    int kick = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct shim_shared *shared = NULL;
    if (memory < 0 || kick < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, bell) < 0 ||
        !(shared = map_shared(memory))) {
        int cause = errno;
        const int made[] = {memory, kick, bell[0], bell[1]};
        for (size_t i = 0; i < COUNT_OF(made); i++)
            if (made[i] >= 0)
                close(made[i]);
        errno = cause;
        return NULL;
    }
    descriptors[SHIM_MEMORY] = memory;
    descriptors[SHIM_BELL] = bell[1];
    descriptors[SHIM_KICK] = kick;
    shared->needs_kick = true;

    struct channel *channel = NEW(struct channel);
    channel->exchange = exchange;
    channel->client = sim_client_open(exchange->sim, port);
    channel->shared = shared;
    channel->bell = bell[0];
    channel->hang_up = hang_up;
    channel->context = context;
    /* Each write is an edge, so the count need never be read. */
    channel->kicked = watch(channel, kick, EV_ET, on_kick);
    channel->bell_closed = watch(channel, bell[0], 0, on_bell_closed);
    channel->again = evtimer_new(loop_base(exchange->loop), on_kick, channel);
    sim_client_watch(channel->client, note_mail, channel);
    return channel;
}

void channel_close(struct channel *channel)
{
    channel->shared->is_gone = true;
    take_sends(channel); /* a program may send and exit at once */
    sim_client_close(channel->client);
    FOR_EACH (listed, channel->exchange->with_mail)
        if (*listed == channel)
            *listed = NULL;
    int kick = event_get_fd(channel->kicked);
    event_free(channel->kicked);
    event_free(channel->again);
    event_free(channel->bell_closed);
    close(kick);
    close(channel->bell);
    munmap(channel->shared, sizeof *channel->shared);
    buffer_free(&channel->message);
    free(channel);
}
