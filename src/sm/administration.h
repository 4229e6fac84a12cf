/* The subnet administrator inside a manager, with what carries its wishes to the devices. */
#pragma once

#include "sm/errands.h"
#include "sm/multicast_writer.h"

struct administration {
    struct sweep_context *context;
    struct sa *sa;
    struct multicast_writer *multicast;
    struct errands errands;
    struct sweep *published; /* that it answers from, or NULL */
};

struct administration *administration_create(struct sweep_context *context, struct mad_port *port);
/* Takes NULL too, as does the next. */
void administration_destroy(struct administration *administration);
/* For a manager that is no longer sure to be master. What hosts have registered is kept. */
void administration_withdraw(struct administration *administration);

/* The sweep's routes are proved. It may still be running. */
void administration_publish(struct administration *administration, struct sweep *sweep);
/* Moves the multicast trees to the sweep's routes, and starts its pass that prunes them. */
bool administration_prune(struct administration *administration, struct sweep *sweep);

/* Returns when to call again, unless a datagram comes first. */
uint64_t administration_run(struct administration *administration, uint64_t now, bool is_sweeping);
