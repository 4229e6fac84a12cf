/* What the public types hold. */
#pragma once

#include "api/ibweave.h"
#include "fabric/tables.h"
#include "query/query.h"
#include "sim/sim.h"
#include "wire/catalog.h"

struct ibw_attr {
    const struct wire_layout *layout;
    uint8_t bytes[MAD_SIZE];
};

struct ibw_fabric {
    struct fabric fabric;
    unsigned holders;
};

struct ibw_sim {
    struct sim *sim;
    ibw_fabric *fabric;
    unsigned holders;
    struct mad_port *manager_port; /* NULL until it is managed */
    struct query waiter;           /* owns the manager, and runs it while nothing is asked */
};

struct ibw_port {
    struct mad_port *port;
    struct query query;
    ibw_sim *sim; /* or NULL */
    bool view_is_stale;
    size_t unanswered;
    ARRAY(struct submitted *) answered; /* whose listeners are still to be called */
};

/* Hands a failure to the caller, and returns false. */
bool public_fail(ibw_error *error, const struct error *cause);

/* Takes the fabric's arrays over. */
ibw_fabric *public_fabric(const struct fabric *fabric);
/* NULL if there is none. */
const struct node *node_of_public(const ibw_fabric *fabric, size_t node);

ibw_attr *public_attr(const struct wire_layout *layout, const void *bytes);

/* Takes the port over. */
ibw_port *public_port(struct mad_port *port, unsigned window, ibw_sim *sim);
bool port_check_window(unsigned window, struct error *error);
/* The port's query, brought up to date with what the host and the simulator know. */
struct query *port_query(ibw_port *port);
/* Notes that the port's LIDs may have changed, and is otherwise public_fail. */
bool port_fail(ibw_port *port, ibw_error *error, const struct error *cause);
void port_drop_answers(ibw_port *port);
