#include "cli/sim_server.h"

#include <errno.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/buffer.h"
#include "cli/sim_adapter.h"
#include "cli/sim_channel.h"
#include "cli/sim_watch.h"
#include "fabric/names.h"
#include "sim/fault_operands.h"

enum { MOST_CALLERS = 4096, DESCRIPTORS_EACH = 4, SPARE_DESCRIPTORS = 64 };

struct caller {
    LIST_ENTRY(caller) link;
    struct sim_server *server;
    int fd;
    struct event *event;
    struct channel *channel; /* after SHIM_OPEN */
};

struct sim_server {
    struct exchange exchange;
    const struct fabric *fabric;
    const char *folder;
    struct event *listener;
    LIST_HEAD(, caller) callers;
    uint64_t vacancies;
    struct watchers watchers;

    /* A large fabric takes a while to search, and a program asks many times. */
    char known_host[SHIM_TEXT_SIZE];
    struct seat known_seat;
};

struct answer {
    int32_t result;
    struct buffer body;
    bool is_last; /* the socket has been handed on */
    bool has_descriptors;
    int descriptors[SHIM_DESCRIPTORS];
};

static void hang_up(void *context)
{
    struct caller *caller = context;
    if (caller->channel)
        channel_close(caller->channel);
    LIST_REMOVE(caller, link);
    caller->server->vacancies++;
    event_free(caller->event);
    close(caller->fd);
    free(caller);
}

static int refuse(struct answer *answer, int result, const struct error *error)
{
    answer->body.length = 0;
    buffer_add_harmless(&answer->body, error->text, strlen(error->text));
    return result;
}

static int describe(const struct sim_server *server, const struct seat *seat, bool as_sysfs,
                    struct answer *answer)
{
    struct shim_adapter adapter;
    struct error error;
    issm_catch_up(server->exchange.issm);
    adapter_describe(server->exchange.sim, server->fabric, seat, &adapter);
    if (!as_sysfs) {
        buffer_add(&answer->body, &adapter, sizeof adapter);
        return 0;
    }
    buffer_printf(&answer->body, "%s/sys%u-%u", server->folder, seat->first, seat->last);
    return adapter_write_sysfs(&adapter, answer->body.bytes, &error) ? 0
                                                                     : refuse(answer, -EIO, &error);
}

static int answer_about_host(struct caller *caller, const struct shim_request *request,
                             struct answer *answer)
{
    struct sim_server *server = caller->server;
    struct seat seat = server->known_seat;
    struct error error;
    if (strcmp(request->text, server->known_host) != 0) {
        if (!seat_find(server->fabric, request->text, &seat, &error))
            return refuse(answer, -ENODEV, &error);
        memcpy(server->known_host, request->text, sizeof server->known_host);
        server->known_seat = seat;
    }
    if (request->call == SHIM_DESCRIBE || request->call == SHIM_SYSFS)
        return describe(server, &seat, request->call == SHIM_SYSFS, answer);

    uint32_t port = seat_port(server->fabric, &seat, request->number);
    if (port == NONE || caller->channel)
        return -EINVAL;
    if (request->call == SHIM_ISSM) {
        const char *path = issm_path(server->exchange.issm, port);
        if (!path)
            return -errno;
        buffer_add_string(&answer->body, path);
        return 0;
    }
    caller->channel = channel_open(&server->exchange, port, answer->descriptors, hang_up, caller);
    answer->has_descriptors = caller->channel != NULL;
    return caller->channel ? 0 : -errno;
}

/* The words each end in a zero, and take `length` bytes in all. */
static int answer_fault(struct sim *sim, const struct shim_request *request, size_t length,
                        struct answer *answer)
{
    ARRAY(const char *) words = {0};
    for (size_t at = 0; at < length; at += strlen(request->text + at) + 1)
        ARRAY_PUSH(words, request->text + at);

    char *report;
    size_t size;
    FILE *stream = open_memstream(&report, &size);
    if (!stream)
        abort();
    struct error error;
    struct out *out = out_open(stream, request->number == OUT_JSON ? OUT_JSON : OUT_TEXT);
    bool done = sim_fault(sim, words.at, words.count, out, &error);
    out_close(out);
    fclose(stream);
    buffer_add(&answer->body, report, size);
    free(report);
    ARRAY_FREE(words);
    return done ? 0 : refuse(answer, (int)error.kind, &error);
}

static int answer_watch(struct caller *caller, const struct shim_request *request,
                        struct answer *answer)
{
    struct sim_server *server = caller->server;
    const struct fabric *fabric = server->fabric;
    struct error error;
    struct order order = {.sim = server->exchange.sim, .error = &error};
    uint32_t port = request->number & WATCH_ALL ? NONE : fabric->origin;
    if ((port != NONE && request->text[0] && !order_cabled_port(&order, request->text, &port)) ||
        !watchers_add(&server->watchers, caller->fd, port, request->number, &error))
        return refuse(answer, (int)error.kind, &error);
    buffer_add_string(&answer->body, port == NONE
                                         ? "the whole simulated fabric"
                                         : port_name(fabric, &fabric->ports.at[port]).text);
    answer->is_last = true;
    return 0;
}

static int carry_out(struct caller *caller, const struct shim_request *request, size_t text_length,
                     struct answer *answer)
{
    if (request->version != SHIM_VERSION) {
        buffer_add_string(&answer->body,
                          "the simulation was started by another version of ibweave");
        return -EPROTO;
    }
    switch (request->call) {
    case SHIM_DESCRIBE:
    case SHIM_ISSM:
    case SHIM_SYSFS:
    case SHIM_OPEN:
        return answer_about_host(caller, request, answer);
    case SHIM_REGISTER:
    case SHIM_UNREGISTER:
    case SHIM_CATCH_UP:
        return caller->channel ? channel_call(caller->channel, request) : -EBADF;
    case SHIM_FAULT:
        return answer_fault(caller->server->exchange.sim, request, text_length, answer);
    case SHIM_WATCH:
        return answer_watch(caller, request, answer);
    default:
        return -ENOSYS;
    }
}

/* Never waits: a caller that does not read its answers is dropped. */
static bool send_answer(int fd, struct answer *answer)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof answer->descriptors)] = {0};
    struct iovec parts[] = {
        {&answer->result, sizeof answer->result},
        {answer->body.bytes, ring_least(answer->body.length, SHIM_ANSWER_SIZE)}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
    if (answer->has_descriptors) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        rights->cmsg_len = CMSG_LEN(sizeof answer->descriptors);
        memcpy(CMSG_DATA(rights), answer->descriptors, sizeof answer->descriptors);
    }
    bool sent = sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
    if (answer->has_descriptors) {
        close(answer->descriptors[SHIM_MEMORY]);
        close(answer->descriptors[SHIM_BELL]);
    }
    buffer_free(&answer->body);
    return sent;
}

static void on_request(evutil_socket_t fd, short events, void *context)
{
    (void)events;
    struct caller *caller = context;
    struct shim_request request = {0};
    ssize_t length = recv(fd, &request, sizeof request, MSG_DONTWAIT);
    if (length < 0 && errno == EAGAIN)
        return;
    if (length < (ssize_t)offsetof(struct shim_request, text)) {
        hang_up(caller);
        return;
    }
    request.text[SHIM_TEXT_SIZE - 1] = '\0';
    struct exchange *exchange = &caller->server->exchange;
    sim_advance(exchange->sim, clock_now());
    task_wake(exchange->task);

    struct answer answer = {0};
    answer.result =
        carry_out(caller, &request, (size_t)length - offsetof(struct shim_request, text), &answer);
    if (!send_answer(fd, &answer) || answer.is_last)
        hang_up(caller);
}

static void on_connection(evutil_socket_t listener, short events, void *context)
{
    (void)events;
    struct sim_server *server = context;
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return;
    if (!server->vacancies) {
        close(fd);
        return;
    }
    server->vacancies--;
    struct caller *caller = NEW(struct caller);
    caller->server = server;
    caller->fd = fd;
    caller->event =
        event_new(loop_base(server->exchange.loop), fd, EV_READ | EV_PERSIST, on_request, caller);
    event_add(caller->event, NULL);
    LIST_INSERT_HEAD(&server->callers, caller, link);
}

static void wake_exchange(void *context)
{
    task_wake(((struct exchange *)context)->task);
}

struct sim_server *sim_server_start(struct sim *sim, const struct fabric *fabric, struct loop *loop,
                                    const char *folder, uint64_t descriptors, struct error *error)
{
    struct seat seat;
    if (!seat_find(fabric, "", &seat, error))
        return NULL;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/" SHIM_SOCKET_NAME, folder);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
        listen(fd, MOST_CALLERS) < 0) {
        error_set(error, ERROR_UNREACHABLE, "%s: %s", address.sun_path, strerror(errno));
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    struct sim_server *server = NEW(struct sim_server);
    server->fabric = fabric;
    server->folder = folder;
    server->known_seat = seat;
    uint64_t usable = descriptors > SPARE_DESCRIPTORS ? descriptors - SPARE_DESCRIPTORS : 0;
    server->vacancies = ring_least(usable / DESCRIPTORS_EACH, MOST_CALLERS);
    server->watchers = (struct watchers){.sim = sim, .loop = loop};
    server->exchange.sim = sim;
    server->exchange.loop = loop;
    server->exchange.issm = issm_create(sim, loop, folder, wake_exchange, &server->exchange);
    exchange_start(&server->exchange);
    server->listener = event_new(loop_base(loop), fd, EV_READ | EV_PERSIST, on_connection, server);
    event_add(server->listener, NULL);
    return server;
}

void sim_server_stop(struct sim_server *server)
{
    for (struct caller *caller = LIST_FIRST(&server->callers), *next; caller; caller = next) {
        next = LIST_NEXT(caller, link);
        hang_up(caller);
    }
    watchers_end(&server->watchers);
    issm_destroy(server->exchange.issm);
    ARRAY_FREE(server->exchange.with_mail);
    int fd = event_get_fd(server->listener);
    event_free(server->listener);
    close(fd);
    free(server);
}
