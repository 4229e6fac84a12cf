#include "cli/sim_watch.h"

#include <errno.h>
#include <event2/buffer.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"

enum {
    MOST_WATCHERS = 16,
    MOST_WAITING = 64 << 20, /* bytes for each; the simulator never waits for a watcher */
    BATCH_SIZE = WATCH_BATCH * sizeof(struct watched),
    PARTING_MS = 1000,
};

struct watcher {
    LIST_ENTRY(watcher) link;
    struct watchers *all;
    struct sim_tap tap;
    int socket;
    struct event *on_input;
    struct event *on_room;
    struct evbuffer *waiting;
    uint64_t lost;
    bool is_ending;
};

static struct envelope envelope_of(const struct sim_sighting *sighting)
{
    return (struct envelope){
        .time = sighting->time,
        .vl = sighting->vl,
        .sl = sighting->sl,
        .slid = sighting->slid,
        .dlid = sighting->dlid,
        .pkey = sighting->pkey,
        .source_qp = sighting->source_qp,
        .dest_qp = sighting->dest_qp,
        .has_grh = sighting->grh != NULL,
        .grh = sighting->grh ? *sighting->grh : (struct grh){{0}},
    };
}

static void record(void *recorder, const struct sim_sighting *sighting)
{
    struct envelope envelope = envelope_of(sighting);
    recorder_add_datagram(recorder, &envelope, sighting->mad);
}

struct sim_tap recording_tap(struct recorder *recorder)
{
    return (struct sim_tap){.port = NONE, .see = record, .context = recorder};
}

/* False while the socket is full. What a watcher that has gone cannot take is thrown away. */
static bool send_waiting(struct watcher *watcher)
{
    for (size_t size; (size = earlier(evbuffer_get_length(watcher->waiting), BATCH_SIZE));) {
        const void *batch = evbuffer_pullup(watcher->waiting, (ssize_t)size);
        if (send(watcher->socket, batch, size, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 && errno == EAGAIN)
            return false;
        evbuffer_drain(watcher->waiting, size);
    }
    return true;
}

static void queue(struct watcher *watcher, struct watched *watched)
{
    watched->lost_before = watcher->lost;
    watcher->lost = 0;
    if (!evbuffer_get_length(watcher->waiting))
        event_add(watcher->on_room, NULL);
    evbuffer_add(watcher->waiting, watched, sizeof *watched);
    if (evbuffer_get_length(watcher->waiting) % BATCH_SIZE == 0)
        send_waiting(watcher);
}

static void see(void *context, const struct sim_sighting *sighting)
{
    struct watcher *watcher = context;
    if (evbuffer_get_length(watcher->waiting) >= MOST_WAITING) {
        watcher->lost++;
        return;
    }
    struct watched watched = {.is_datagram = true, .envelope = envelope_of(sighting)};
    memcpy(watched.mad, sighting->mad, MAD_SIZE);
    queue(watcher, &watched);
}

static void stop_watching(struct watcher *watcher)
{
    if (watcher->is_ending)
        return;
    watcher->is_ending = true;
    sim_remove_tap(watcher->all->sim, &watcher->tap);
    queue(watcher, &(struct watched){0});
}

static void dismiss(struct watcher *watcher)
{
    LIST_REMOVE(watcher, link);
    watcher->all->count--;
    event_free(watcher->on_input);
    event_free(watcher->on_room);
    evbuffer_free(watcher->waiting);
    close(watcher->socket);
    free(watcher);
}

static void on_event(evutil_socket_t fd, short events, void *context)
{
    (void)fd;
    struct watcher *watcher = context;
    if (events & EV_READ)
        stop_watching(watcher);
    if (!send_waiting(watcher))
        event_add(watcher->on_room, NULL);
    else if (watcher->is_ending)
        dismiss(watcher);
}

bool watchers_add(struct watchers *watchers, int socket, uint32_t port, unsigned wishes,
                  struct error *error)
{
    if (watchers->count == MOST_WATCHERS)
        return FAIL(error, ERROR_INPUT, "a simulation serves %d captures at once", MOST_WATCHERS);
    int copy = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return FAIL(error, ERROR_FAULT, "the simulator: %s", strerror(errno));
    struct watcher *watcher = NEW(struct watcher);
    struct event_base *base = loop_base(watchers->loop);
    *watcher = (struct watcher){
        .all = watchers,
        .tap = {port, wishes & WATCH_LEAVING, wishes & WATCH_ARRIVING, see, watcher},
        .socket = copy,
        .on_input = event_new(base, copy, EV_READ, on_event, watcher),
        .on_room = event_new(base, copy, EV_WRITE, on_event, watcher),
        .waiting = evbuffer_new(),
    };
    event_add(watcher->on_input, NULL);
    sim_add_tap(watchers->sim, &watcher->tap);
    LIST_INSERT_HEAD(&watchers->list, watcher, link);
    watchers->count++;
    return true;
}

void watchers_end(struct watchers *watchers)
{
    for (struct watcher *watcher = LIST_FIRST(&watchers->list), *next; watcher; watcher = next) {
        next = LIST_NEXT(watcher, link);
        stop_watching(watcher);
        struct pollfd room = {.fd = watcher->socket, .events = POLLOUT};
        while (!send_waiting(watcher) && poll(&room, 1, PARTING_MS) > 0)
            continue;
        dismiss(watcher);
    }
}
