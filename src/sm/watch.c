#include "sm/watch.h"

#define POLL_INTERVAL (200 * MILLISECOND)
#define URGENT_POLL_INTERVAL (50 * MILLISECOND)
#define OWN_PORT_INTERVAL (5 * SECOND)
#define LONGEST_WITHOUT_WITNESS SECOND

/* The chance that so many witnesses get through with no answer of a live master in between is under
 * 1e-14, at any loss up to 20% a hop. */
enum { WITNESSES_ON_A_CLEAN_PATH = 16, WITNESSES_UNDER_LOSS = 64 };

enum { WITNESS_TIMEOUT_MS = 200 };

static void heard(struct watch *watch)
{
    watch->last_answer = watch->last_witness = watch->now;
    watch->polls = watch->witnesses = 0;
}

static void on_sm_info(struct request *request, const struct reply *reply)
{
    struct watch *watch = request->context;
    if (reply->outcome == OUTCOME_ANSWERED)
        heard(watch);
    if (reply->mad &&
        (reply->outcome == OUTCOME_REFUSED ||
         sm_info_sm_state((const void *)smp_data((const struct smp *)reply->mad)) != SM_MASTER))
        watch->sighting = MASTER_GONE;
}

static void on_witness(struct request *request, const struct reply *reply)
{
    struct watch *watch = request->context;
    if (reply->outcome != OUTCOME_ANSWERED) {
        watch->lost_at = watch->now;
        return;
    }
    watch->witnesses++;
    watch->last_witness = watch->now;
    if (port_info_port_state((const void *)smp_data((const struct smp *)reply->mad)) <= PORT_DOWN)
        watch->sighting = MASTER_GONE;
}

static void on_own_port(struct request *request, const struct reply *reply)
{
    struct scan *scan = &((struct watch *)request->context)->sweep->scan;
    const struct port_info *info = reply->outcome == OUTCOME_ANSWERED
                                       ? (const void *)smp_data((const struct smp *)reply->mad)
                                       : NULL;
    if (info && (port_info_m_key(info) || !port_info_m_key_protect_bits(info)))
        scan_take_port_info(scan, scan->fabric.origin, info);
}

/* The master may give our port a key, which must then guard our SMInfo too. */
static void ask_own_port(struct watch *watch)
{
    static const struct request_ops ops = {.done = on_own_port};
    struct scan *scan = &watch->sweep->scan;
    struct request *request =
        scan_new_request(watch->engine, scan, scan->fabric.origin, METHOD_GET, ATTR_PORT_INFO, 0);
    const struct port *own = &scan->fabric.ports.at[scan->fabric.origin];
    mad_set_modifier(&request->header, own->number);
    smp_set_m_key(&request->smp,
                  keyring_guess(scan->keys, own->guid, port_info_m_key(&own->info)).at[0]);
    request->ops = &ops;
    request->context = watch;
    engine_submit(watch->engine, request);
    watch->next_look = watch->now + OWN_PORT_INTERVAL;
}

static bool never(struct request *request)
{
    (void)request;
    return false;
}

static void ask(struct watch *watch, uint32_t port, unsigned attribute)
{
    static const struct request_ops sm_info_ops = {on_sm_info, never};
    static const struct request_ops witness_ops = {on_witness, never};
    struct scan *scan = &watch->sweep->scan;
    bool is_witness = attribute == ATTR_PORT_INFO;
    /* The two take the same route, and another at the next poll. */
    struct request *request =
        scan_new_request(watch->engine, scan, port, METHOD_GET, attribute, watch->polls % 8);
    if (!request)
        return;
    mad_set_modifier(&request->header, is_witness ? scan->fabric.ports.at[port].number : 0);
    request->timeout_ms =
        is_witness ? WITNESS_TIMEOUT_MS : (uint32_t)(MASTER_ANSWERS_WITHIN / MILLISECOND);
    request->ops = is_witness ? &witness_ops : &sm_info_ops;
    request->context = watch;
    engine_submit(watch->engine, request);
}

static void poll_master(struct watch *watch)
{
    uint32_t master = watch->sweep->rival->port;
    uint32_t peer = watch->sweep->scan.fabric.ports.at[master].peer;
    if (watch->now >= watch->next_look)
        ask_own_port(watch);
    ask(watch, master, ATTR_SM_INFO);
    if (watch->polls > 0)
        ask(watch, peer == NONE ? master : peer, ATTR_PORT_INFO);
    else
        watch->last_witness = watch->now;
    bool is_urgent = watch->polls++ > 0 && watch->always_answers;
    watch->next_poll = watch->now + (is_urgent ? URGENT_POLL_INTERVAL : POLL_INTERVAL);
}

void watch_start(struct watch *watch, struct engine *engine, struct sweep *sweep, uint64_t patience,
                 uint64_t now)
{
    *watch = (struct watch){
        .engine = engine, .sweep = sweep_hold(sweep), .patience = patience, .now = now};
    heard(watch);
}

void watch_stop(struct watch *watch)
{
    if (watch->sweep)
        engine_cancel(watch->engine, watch);
    sweep_release(watch->sweep);
    *watch = (struct watch){0};
}

uint64_t watch_run(struct watch *watch, uint64_t now)
{
    watch->now = now;
    if (now < watch->next_poll)
        return watch->next_poll;
    bool is_lossy = watch->lost_at && now - watch->lost_at < watch->patience;
    unsigned needed = is_lossy ? WITNESSES_UNDER_LOSS : WITNESSES_ON_A_CLEAN_PATH;
    uint64_t allowed = watch->always_answers ? MASTER_ANSWERS_WITHIN : watch->patience;
    if (now - watch->last_answer >= allowed && watch->witnesses >= needed)
        watch->sighting = MASTER_DEAD;
    else if (watch->polls > 1 && now - watch->last_witness >= LONGEST_WITHOUT_WITNESS)
        watch->sighting = MASTER_UNSIGHTED;
    else
        poll_master(watch);
    return watch->next_poll;
}
