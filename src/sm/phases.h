/* The phases of a sweep, which sweep.c lists in order.
 *
 * A phase starts a pass or a job, or does its work at once, and returns false if it had nothing to
 * do. The next begins when the pass and the job are over. Setting the sweep's result ends the
 * sweep. */
#pragma once

#include "sm/sweep.h"

/* scanning.c */
bool discover(struct sweep *sweep);
void reread_trap_senders(struct sweep *sweep);
bool take_scan(struct sweep *sweep);
bool stop_if_unchanged(struct sweep *sweep);

/* rivals.c */
bool ask_rivals(struct sweep *sweep);
bool judge_rivals(struct sweep *sweep);
bool yield_to_rival(struct sweep *sweep);

/* addressing.c */
bool assign_lids(struct sweep *sweep);

/* planning.c */
bool choose_routes(struct sweep *sweep);
bool prove_routes(struct sweep *sweep);
bool order_writes(struct sweep *sweep);
bool store_plan(struct sweep *sweep);

/* forwarding.c */
bool read_tables(struct sweep *sweep);
bool count_table_changes(struct sweep *sweep);
bool write_tops(struct sweep *sweep);
bool write_waves(struct sweep *sweep);

/* ports.c */
bool count_port_changes(struct sweep *sweep);
bool arm_ports(struct sweep *sweep);
bool activate_trunks(struct sweep *sweep);
bool activate_ports(struct sweep *sweep);

/* confirm.c */
bool confirm_ports(struct sweep *sweep);

static inline void sweep_start_pass(struct sweep *sweep, const struct pass_ops *ops)
{
    pass_start(&sweep->pass, sweep->context->engine, &sweep->scan, ops, sweep);
}

/* The work gets the sweep, and reports a failure in `job_error`. */
static inline bool sweep_start_job(struct sweep *sweep, void (*work)(void *sweep))
{
    job_start(&sweep->job, work, sweep, !sweep->context->options.single_threaded);
    return true;
}

/* A link comes up only if the nodes at both its ends have a LID. */
static inline bool link_is_planned(const struct fabric *fabric, const struct port *port)
{
    return port->peer != NONE && port_end(fabric, port)->lid &&
           port_end(fabric, port_peer(fabric, port))->lid;
}
