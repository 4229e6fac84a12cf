#include "cli/service.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/number.h"

bool service_detach(struct service *service, struct error *error)
{
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        return FAIL(error, ERROR_FAULT, "going into the background: %s", strerror(errno));
    close(ends[child ? 1 : 0]);
    if (child) {
        char word;
        int status = 0;
        if (read(ends[0], &word, 1) != 1)
            waitpid(child, &status, 0);
        _exit(WIFEXITED(status) ? WEXITSTATUS(status) : ERROR_FAULT);
    }
    *service = (struct service){.is_daemon = true, .parent = ends[1]};
    setsid();
    return true;
}

/* The protocol of sd_notify(3). Linking libsystemd for it would slow the start of every command. */
static void notify(const char *state)
{
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = path ? strlen(path) : 0;
    if (!length || length >= sizeof address.sun_path)
        return;
    memcpy(address.sun_path, path, length);
    if (path[0] == '@')
        address.sun_path[0] = '\0';
    int channel = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    sendto(channel, state, strlen(state), 0, (struct sockaddr *)&address,
           (socklen_t)(sizeof address.sun_family + length));
    close(channel);
}

void service_ready(struct service *service)
{
    notify("READY=1");
    if (!service->is_daemon)
        return;
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(nothing, stream);
    close(nothing);
    if (write(service->parent, "", 1) == 1)
        close(service->parent);
}

uint64_t service_run(struct service *service, uint64_t now)
{
    if (now < service->next_sign_of_life)
        return service->next_sign_of_life;
    const char *limit = getenv("WATCHDOG_USEC");
    uint64_t microseconds;
    if (!limit || !number_parse(limit, &microseconds) || !microseconds)
        return service->next_sign_of_life = NEVER;
    notify("WATCHDOG=1");
    return service->next_sign_of_life = now + microseconds * MICROSECOND / 3;
}
