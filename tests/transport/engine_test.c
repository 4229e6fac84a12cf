/* The request engine, on a simulated fabric that loses, repeats and delays packets. */
#include "base/random.h"
#include "support/rig.h"

enum { REQUESTS = 2000, NODES = 4, WINDOW = 16 };

struct tally {
    struct rig rig;
    struct mad_port *port;
    struct engine *engine;
    uint8_t completions[REQUESTS];
    unsigned outcomes[OUTCOME_CANCELLED + 1];
    unsigned completed;
    unsigned wanted;
};

static void on_done(struct request *request, const struct reply *reply)
{
    struct tally *tally = request->context;
    if (reply->mad)
        assert_int_equal(mad_modifier(reply->mad), mad_modifier(&request->header));
    tally->completions[request->subject]++;
    tally->outcomes[reply->outcome]++;
    tally->completed++;
}

/* Node 0 is the switch, node 1 has no cable, and the others are hosts. Port 9 does not exist. */
static void submit(struct tally *tally, uint32_t serial, struct random *random)
{
    static const struct request_ops ops = {.done = on_done};
    struct request *request =
        engine_new_request(tally->engine, CLASS_SMP_DIRECTED, SMP_CLASS_VERSION, METHOD_GET);
    request->node = random_below(random, NODES);
    mad_set_attribute(&request->header, ATTR_PORT_INFO);
    mad_set_modifier(&request->header, random_below(random, 2) ? 1 : 9);
    mad_set_hop_count(&request->header, request->node ? 2 : 1);
    smp_edit_initial_path(&request->smp)[1] = 1;
    smp_edit_initial_path(&request->smp)[2] = (uint8_t)(request->node + 1);
    smp_set_dr_slid(&request->smp, LID_PERMISSIVE);
    smp_set_dr_dlid(&request->smp, LID_PERMISSIVE);
    request->address.lid = LID_PERMISSIVE;
    request->ops = &ops;
    request->context = tally;
    request->subject = serial;
    engine_submit(tally->engine, request);
}

static uint64_t run_engine(void *context, uint64_t now)
{
    struct tally *tally = context;
    struct datagram datagram;
    tally->port->ops->poll(tally->port, now);
    while (tally->port->ops->receive(tally->port, &datagram))
        assert_true(engine_receive(tally->engine, &datagram, now));
    uint64_t deadline = engine_run(tally->engine, now);
    const struct engine_counts *counts = engine_counts(tally->engine);
    assert_true(counts->sent - counts->retries <= tally->completed + WINDOW);
    return earlier(deadline, tally->port->ops->poll(tally->port, now));
}

static bool has_enough(void *context)
{
    const struct tally *tally = context;
    return tally->completed >= tally->wanted;
}

static void every_request_completes_exactly_once(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct random random = {seed};
        struct tally tally = {.wanted = seed % 2 ? REQUESTS : REQUESTS / 2};
        struct error error;
        rig_load(&tally.rig, "fattree2:8");
        rig_power_on(&tally.rig, (struct sim_options){.seed = seed, .hop_latency = MICROSECOND});
        sim_cut(tally.rig.sim, rig_port(&tally.rig, "leaf00:2"));
        sim_set_loss(tally.rig.sim, random_below(&random, 20));
        sim_set_duplication(tally.rig.sim, 10);
        sim_set_delay(tally.rig.sim, 10, 100 * MILLISECOND);
        tally.port = sim_open_port(tally.rig.sim, tally.rig.fabric.origin);
        struct mad_agent agent = {.mgmt_class = CLASS_SMP_DIRECTED,
                                  .class_version = SMP_CLASS_VERSION};
        assert_ok(tally.port->ops->add_agent(tally.port, &agent, &error), error);
        tally.engine = engine_create(tally.port, &(struct engine_options){.window = WINDOW});
        for (uint32_t serial = 0; serial < REQUESTS; serial++)
            submit(&tally, serial, &random);
        tally.rig.actor = run_engine;
        tally.rig.actor_context = &tally;
        assert_true(rig_run_until(&tally.rig, has_enough, &tally, 86400 * SECOND));
        engine_destroy(tally.engine);

        for (uint32_t serial = 0; serial < REQUESTS; serial++)
            assert_int_equal(tally.completions[serial], 1);
        assert_true(tally.outcomes[OUTCOME_ANSWERED] && tally.outcomes[OUTCOME_REFUSED]);
        assert_true(tally.outcomes[seed % 2 ? OUTCOME_SILENT : OUTCOME_CANCELLED] > 0);
        tally.port->ops->close(tally.port);
        rig_close(&tally.rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_request_completes_exactly_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
