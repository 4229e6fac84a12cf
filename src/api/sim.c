#include "api/objects.h"
#include "fabric/find.h"
#include "sim/fault_words.h"
#include "sm/control.h"

ibw_sim *ibw_sim_new(ibw_fabric *fabric, uint64_t seed)
{
    ibw_sim *sim = NEW(ibw_sim);
    sim->sim = sim_create(&fabric->fabric, &(struct sim_options){.seed = seed});
    sim->fabric = fabric;
    sim->holders = 1;
    fabric->holders++;
    return sim;
}

void ibw_sim_free(ibw_sim *sim)
{
    if (!sim || --sim->holders)
        return;
    if (sim->manager_port) {
        struct mad_port *waiter_port = sim->waiter.port;
        query_close(&sim->waiter);
        waiter_port->ops->close(waiter_port);
        sim->manager_port->ops->close(sim->manager_port);
    }
    sim_destroy(sim->sim);
    ibw_fabric_free(sim->fabric);
    free(sim);
}

ibw_port *ibw_sim_port(ibw_sim *sim, const char *node, unsigned window, ibw_error *error)
{
    struct error cause;
    const struct fabric *fabric = &sim->fabric->fabric;
    uint32_t seat = node ? fabric_find_end_port(fabric, node, &cause) : fabric->origin;
    if (seat == NONE || !port_check_window(window, &cause)) {
        public_fail(error, &cause);
        return NULL;
    }
    sim->holders++;
    return public_port(sim_open_port(sim->sim, seat), window, sim);
}

bool ibw_sim_fault(ibw_sim *sim, const char *fault, ibw_error *error)
{
    struct error cause;
    sim_advance(sim->sim, clock_now());
    return sim_fault_line(sim->sim, fault, NULL, &cause) || public_fail(error, &cause);
}

struct awaited_sweep {
    struct manager *manager;
    struct control control;
    struct out *report;
    struct error *error;
};

static bool is_swept(void *context)
{
    struct awaited_sweep *order = context;
    return control_run(order->manager, &order->control, order->report, clock_now(), order->error);
}

static bool sweep(ibw_sim *sim, struct error *error)
{
    struct awaited_sweep order = {
        sim->waiter.manager, {.verb = CONTROL_SWEEP}, out_open(NULL, OUT_JSON), error};
    error->kind = ERROR_NONE;
    out_object(order.report, NULL);
    query_wait(&sim->waiter, is_swept, &order, NEVER);
    out_end(order.report);
    free(out_close_string(order.report));
    return !error->kind;
}

bool ibw_sim_manage(ibw_sim *sim, ibw_error *error)
{
    struct error cause;
    if (!sim->manager_port) {
        uint32_t seat = sim->fabric->fabric.origin;
        sim->manager_port = sim_open_port(sim->sim, seat);
        query_open(&sim->waiter, sim_open_port(sim->sim, seat), &(struct engine_options){0});
    }
    bool swept = sim->waiter.manager ? sweep(sim, &cause)
                                     : query_embed_manager(&sim->waiter, sim->manager_port,
                                                           &MANAGER_DEFAULTS, &cause);
    return swept || public_fail(error, &cause);
}
