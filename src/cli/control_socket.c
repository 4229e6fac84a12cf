#include "cli/control_socket.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "cli/command.h"

#define POLL_INTERVAL (2 * MILLISECOND)

enum { MOST_CALLERS = 32, PATIENCE_SECONDS = 10 };

struct caller {
    struct control_server *server;
    struct bufferevent *stream; /* NULL while the place is free */
    char *request;              /* while it is being carried out */
    struct control control;
    bool json;
    uint64_t next_try;
};

struct control_server {
    int folder;
    struct task *task;
    struct evconnlistener *listener;
    struct caller callers[MOST_CALLERS];
};

const char *state_root(void)
{
    const char *root = getenv("IBWEAVE_STATE_ROOT");
    return root && *root ? root : STATE_ROOT;
}

/* A folder's own path may be too long for a socket's address. */
static struct sockaddr_un address_in(int folder)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" CONTROL_SOCKET_NAME,
             folder);
    return address;
}

int control_connect(const char *path)
{
    int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return -1;
    struct sockaddr_un address = address_in(folder);
    int channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int cause = connect(channel, (struct sockaddr *)&address, sizeof address) == 0 ? 0 : errno;
    close(folder);
    if (cause)
        close(channel);
    errno = cause;
    return cause ? -1 : channel;
}

static void hang_up(struct bufferevent *stream, void *context)
{
    struct caller *caller = context;
    bufferevent_free(stream);
    free(caller->request);
    *caller = (struct caller){0};
}

static void on_trouble(struct bufferevent *stream, short what, void *caller)
{
    (void)what;
    hang_up(stream, caller);
}

static bool parse_request(struct caller *caller)
{
    char *rest = caller->request;
    const char *verb = strsep(&rest, "\t");
    const char *format = strsep(&rest, "\t");
    const char *wetness = strsep(&rest, "\t");
    struct control *control = &caller->control;
    while (control->verb < CONTROL_VERBS && strcmp(verb, control_verbs[control->verb]) != 0)
        control->verb++;
    if (!rest || control->verb == CONTROL_VERBS)
        return false;
    caller->json = strcmp(format, "json") == 0;
    control->dry_run = control->verb == CONTROL_REBALANCE && strcmp(wetness, "dry") == 0;
    control->what = rest;
    return true;
}

static void on_input(struct bufferevent *stream, void *context)
{
    struct caller *caller = context;
    caller->request = evbuffer_readln(bufferevent_get_input(stream), NULL, EVBUFFER_EOL_LF);
    if (!caller->request &&
        evbuffer_get_length(bufferevent_get_input(stream)) < CONTROL_LONGEST_REQUEST)
        return;
    if (!caller->request || !parse_request(caller)) {
        hang_up(stream, caller);
        return;
    }
    bufferevent_disable(stream, EV_READ);
    task_wake(caller->server->task);
}

static void on_call(struct evconnlistener *listener, int channel, struct sockaddr *address,
                    int length, void *context)
{
    (void)address, (void)length;
    struct control_server *server = context;
    struct caller *caller = server->callers;
    while (caller < server->callers + MOST_CALLERS && caller->stream)
        caller++;
    if (caller == server->callers + MOST_CALLERS) {
        close(channel);
        return;
    }
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    caller->server = server;
    caller->stream =
        bufferevent_socket_new(evconnlistener_get_base(listener), channel, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(caller->stream, on_input, NULL, on_trouble, caller);
    bufferevent_set_timeouts(caller->stream, &patience, &patience);
    bufferevent_enable(caller->stream, EV_READ);
}

struct control_server *control_server_create(const char *path, struct loop *loop, struct task *task,
                                             struct error *error)
{
    struct control_server *server = NEW(struct control_server);
    server->task = task;
    server->folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct sockaddr_un address = address_in(server->folder);
    unlinkat(server->folder, CONTROL_SOCKET_NAME, 0);
    mode_t mask = umask(0177);
    server->listener = evconnlistener_new_bind(loop_base(loop), on_call, server,
                                               LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, -1,
                                               (struct sockaddr *)&address, sizeof address);
    umask(mask);
    if (server->listener)
        return server;
    error_set(error, ERROR_INPUT, "%s/" CONTROL_SOCKET_NAME ": %s", path, strerror(errno));
    close(server->folder);
    free(server);
    return NULL;
}

void control_server_destroy(struct control_server *server)
{
    for (struct caller *caller = server->callers; caller < server->callers + MOST_CALLERS; caller++)
        if (caller->stream)
            hang_up(caller->stream, caller);
    evconnlistener_free(server->listener);
    unlinkat(server->folder, CONTROL_SOCKET_NAME, 0);
    close(server->folder);
    free(server);
}

static void serve(struct caller *caller, struct manager *manager, uint64_t now)
{
    char *report = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&report, &length);
    struct out *out = out_open(stream, caller->json ? OUT_JSON : OUT_TEXT);
    struct error error;
    out_object(out, NULL);
    bool is_over = control_run(manager, &caller->control, out, now, &error);
    out_end(out);
    out_close(out);
    fclose(stream);
    if (is_over) {
        struct buffer cause = {0};
        if (error.kind)
            buffer_add_harmless(&cause, error.text, strlen(error.text));
        evbuffer_add_printf(bufferevent_get_output(caller->stream), "%d%s\n%s", error.kind,
                            buffer_string(&cause), error.kind ? "" : report);
        bufferevent_setcb(caller->stream, NULL, hang_up, on_trouble, caller);
        buffer_free(&cause);
        free(caller->request);
        caller->request = NULL;
    }
    free(report);
}

uint64_t control_server_run(struct control_server *server, struct manager *manager, uint64_t now)
{
    uint64_t deadline = NEVER;
    for (struct caller *caller = server->callers; caller < server->callers + MOST_CALLERS;
         caller++) {
        if (caller->request && now >= caller->next_try) {
            serve(caller, manager, now);
            caller->next_try = now + POLL_INTERVAL;
        }
        if (caller->request)
            deadline = earlier(deadline, caller->next_try);
    }
    return deadline;
}
