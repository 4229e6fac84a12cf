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

/* Tells the parent and systemd. A daemon lets go of its standard streams. */
void service_ready(struct service *service);

/* Feeds systemd's watchdog. Returns when to call again. */
uint64_t service_run(struct service *service, uint64_t now);
