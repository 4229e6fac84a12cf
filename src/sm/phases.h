/* The phases of a sweep, which sweep.c lists in order.
 *
 * A phase starts a pass or a job, or does its work at once, and returns false if it had nothing to
 * do. The next begins when the pass and the job are over. Setting the sweep's result ends the
 * sweep. */
#pragma once

#include <assert.h>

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

/* upkeep.c */
bool begin_upkeep(struct sweep *sweep);
uint16_t own_default_pkey_index(const struct sweep *sweep);
/* Puts the node of each such port into the sweep's pass. Returns how many ports there are. */
uint32_t sweep_visit_where(struct sweep *sweep,
                           bool (*needs)(const struct sweep *, const struct port *));

/* pkey_survey.c */
bool read_pkeys(struct sweep *sweep);
bool look_for_tenants(struct sweep *sweep);
/* Whether the port's table, as read, was set up for a tenant. */
bool shows_tenancy(const struct sweep *sweep, const struct port *port);

/* pkey_plan.c */
bool plan_pkeys(struct sweep *sweep);

/* pkey_write.c */
bool write_pkeys(struct sweep *sweep);
bool write_new_pkeys(struct sweep *sweep);
bool confirm_pkeys(struct sweep *sweep);

/* protection.c */
bool renew_leases(struct sweep *sweep);
uint32_t count_key_changes(const struct sweep *sweep);
bool protect_ports(struct sweep *sweep);

/* lane_tables.c */
uint32_t count_lane_changes(const struct sweep *sweep);
bool write_lanes(struct sweep *sweep);

/* congestion_control.c */
uint32_t count_congestion_changes(const struct sweep *sweep);
bool set_congestion(struct sweep *sweep);
bool confirm_congestion(struct sweep *sweep);

/* serving.c */
bool review_hosts(struct sweep *sweep);
bool take_charge_of_hosts(struct sweep *sweep);
bool prune_multicast(struct sweep *sweep);
bool publish(struct sweep *sweep);
bool call_hosts(struct sweep *sweep);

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
/* `info` has been through port_info_prepare_set. */
void send_port_info(struct sweep *sweep, const struct port *port, struct port_info *info,
                    enum port_state state);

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

static inline const struct port *sweep_own_port(const struct sweep *sweep)
{
    assert(sweep->scan.fabric.ports.at);
    return &sweep->scan.fabric.ports.at[sweep->scan.fabric.origin];
}

/* A link comes up only if the nodes at both its ends have a LID. */
static inline bool link_is_planned(const struct fabric *fabric, const struct port *port)
{
    return port->peer != NONE && port_end(fabric, port)->lid &&
           port_end(fabric, port_peer(fabric, port))->lid;
}

static inline bool port_is_managed(const struct fabric *fabric, const struct port *port)
{
    return port->number == 0 ? port->lid != 0 : link_is_planned(fabric, port);
}

/* A base port 0 has no state of its own to be set. */
static inline bool port_has_state(const struct fabric *fabric, const struct port *port)
{
    return port->number != 0 || switch_info_enhanced_port0(&port_node(fabric, port)->switch_info);
}
