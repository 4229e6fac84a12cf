/* What an init system asks of a program that keeps running. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

/* All zeros is a service in the foreground. */
struct service {
    bool is_daemon;
    int parent; /* the pipe that it waits on */
    uint64_t next_sign_of_life;
};

/* Call before any thread starts. The parent exits once the service is ready, or as the child did.
 */
bool service_detach(struct service *service, struct error *error);

/* Sends standard error to the end of a file, which may have been rotated. */
bool service_log_to(const char *path, struct error *error);

/* Tells the parent and systemd. A daemon keeps standard error only if it `has_log`. */
void service_ready(struct service *service, bool has_log);

/* Feeds systemd's watchdog. Returns when to call again. */
uint64_t service_run(struct service *service, uint64_t now);
