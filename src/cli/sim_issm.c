/* Programs open issm with open(2), which the replacement library does not see. So inotify tells of
 * it, and a fresh file then takes over the path. That one is under a lease, for which the kernel
 * makes a second open wait or fail with EAGAIN, just as the real device does. */
#include "cli/sim_issm.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "sim/client.h"

struct issm_device {
    uint32_t port;
    char *path;
    int offered;       /* the file now at the path */
    int offered_watch; /* -1 if there is none */
    int held;          /* the file that the holder opened */
    int held_watch;
    struct sim_client *holder; /* NULL while the device is free */
};

struct issm {
    struct sim *sim;
    struct loop *loop;
    const char *folder;
    void (*changed)(void *context);
    void *context;
    int inotify; /* -1 until it is needed: a user has few */
    struct event *event;
    ARRAY(struct issm_device) devices;
};

struct issm *issm_create(struct sim *sim, struct loop *loop, const char *folder,
                         void (*changed)(void *context), void *context)
{
    struct issm issm = {sim, loop, folder, changed, context, .inotify = -1};
    return alloc_copy(&issm, sizeof issm);
}

/* The holder of a lease is sent a signal when somebody waits. SIGURG does nothing. */
static void set_lease(const struct issm_device *device)
{
    fcntl(device->offered, F_SETSIG, SIGURG);
    fcntl(device->offered, F_SETLEASE, device->holder ? F_WRLCK : F_UNLCK);
}

static bool offer_new_file(struct issm *issm, struct issm_device *device)
{
    char *draft = alloc_printf("%s.new", device->path);
    device->offered = open(draft, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    set_lease(device);
    device->offered_watch = inotify_add_watch(issm->inotify, draft, IN_OPEN | IN_CLOSE);
    bool offered = device->offered_watch >= 0 && rename(draft, device->path) == 0;
    free(draft);
    return offered;
}

/* The simulator keeps its own descriptor meanwhile, since closing it would look like the holder's
 * doing so. */
static void claim(struct issm *issm, struct issm_device *device)
{
    device->holder = sim_client_open(issm->sim, device->port);
    sim_client_claim_sm(device->holder);
    device->held = device->offered;
    device->held_watch = device->offered_watch;
    offer_new_file(issm, device);
}

static void release(struct issm *issm, struct issm_device *device)
{
    sim_client_close(device->holder);
    device->holder = NULL;
    inotify_rm_watch(issm->inotify, device->held_watch);
    close(device->held);
    set_lease(device);
}

static void take_event(struct issm *issm, const struct inotify_event *event)
{
    FOR_EACH (device, issm->devices) {
        if (event->wd == device->offered_watch && event->mask & IN_OPEN) {
            /* The kernel breaks a lease for one who has waited long enough. */
            if (device->holder)
                release(issm, device);
            claim(issm, device);
        } else if (device->holder && event->wd == device->held_watch && event->mask & IN_CLOSE) {
            release(issm, device);
        }
    }
}

void issm_catch_up(struct issm *issm)
{
    /* An event about a file, unlike one about a folder, has no name behind it. */
    struct inotify_event event;
    while (issm->event && read(issm->inotify, &event, sizeof event) == sizeof event) {
        sim_advance(issm->sim, clock_now());
        take_event(issm, &event);
        issm->changed(issm->context);
    }
}

static void on_event(evutil_socket_t fd, short events, void *context)
{
    (void)fd, (void)events;
    issm_catch_up(context);
}

const char *issm_path(struct issm *issm, uint32_t port)
{
    if (!issm->event) {
        if ((issm->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) < 0)
            return NULL;
        issm->event =
            event_new(loop_base(issm->loop), issm->inotify, EV_READ | EV_PERSIST, on_event, issm);
        event_add(issm->event, NULL);
    }
    issm_catch_up(issm);
    FOR_EACH (device, issm->devices) {
        if (device->port == port) {
            set_lease(device); /* in case an earlier one has run out */
            return device->path;
        }
    }
    struct issm_device device = {.port = port,
                                 .path = alloc_printf("%s/issm%u", issm->folder, port)};
    if (offer_new_file(issm, &device)) {
        ARRAY_PUSH(issm->devices, device);
        return device.path;
    }
    int cause = errno;
    if (device.offered >= 0)
        close(device.offered);
    free(device.path);
    errno = cause;
    return NULL;
}

void issm_destroy(struct issm *issm)
{
    FOR_EACH (device, issm->devices) {
        if (device->holder)
            release(issm, device);
        if (device->offered >= 0)
            close(device->offered);
        free(device->path);
    }
    ARRAY_FREE(issm->devices);
    if (issm->event) {
        event_free(issm->event);
        close(issm->inotify);
    }
    free(issm);
}
