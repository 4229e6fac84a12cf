/* What a manager does while another is master: it watches, catches up, and claims its turn. */
#include "fabric/names.h"
#include "sm/agent.h"
#include "sm/state.h"

/* The longest that a better manager puts off its turn in order to catch up first. */
#define LONGEST_SHYNESS (15 * SECOND)
#define SHYNESS_WITH_A_STRANGER SECOND
#define CLAIM_INTERVAL SECOND

static bool follows_a_master(const struct manager *manager)
{
    const struct sweep *last = manager->last;
    return !manager->running && !manager->afresh && !manager->finished && last &&
           last->verdict == VERDICT_FOLLOW && last->rival->state == SM_MASTER &&
           manager->context.election.state == SM_STANDBY && manager->watched != last->serial;
}

static void act_on_sighting(struct manager *manager, uint64_t now)
{
    const struct sweep *sweep = manager->watch.sweep;
    const struct fabric *fabric = &sweep->scan.fabric;
    enum sighting sighting = manager->watch.sighting;
    if (sighting == MASTER_UNSIGHTED) {
        manager->next_order.check_all = true;
        manager->next_sweep = now;
        watch_stop(&manager->watch);
        return;
    }
    manager_log(&manager->context.options, "the master on %s %s",
                port_name(fabric, &fabric->ports.at[sweep->rival->port]).text,
                sighting == MASTER_GONE ? "has gone or stepped down"
                                        : "has stopped answering, over a path that works");
    sync_stop(&manager->copy);
    if (sighting == MASTER_DEAD)
        manager->context.election.dead_guid = sweep->rival->guid;
    schedule_afresh(manager);
}

static uint64_t claim_turn(struct manager *manager, uint64_t now)
{
    struct election *election = &manager->context.election;
    /* It could not manage the fabric that it would be given. */
    const struct sweep *sweep = manager->watch.sweep;
    if (sweep->hidden_keys > sweep->scan.fabric.port_by_guid.count / 2)
        return NEVER;
    enum sync_state sync = manager->copy.state;
    uint64_t shy_until = manager->following_since + (sync == SYNC_CURRENT ? 0
                                                     : sync == SYNC_FOREIGN || sync == SYNC_REFUSED
                                                         ? SHYNESS_WITH_A_STRANGER
                                                         : LONGEST_SHYNESS);
    if (election->is_shy && now < shy_until)
        return shy_until;
    election->is_shy = false;
    if (election_is_outranked_by(election, manager->watch.sweep->rival))
        return NEVER;
    if (now >= manager->next_claim) {
        agent_announce(manager->port, &manager->watch.sweep->scan.fabric);
        manager->next_claim = now + CLAIM_INTERVAL;
    }
    return manager->next_claim;
}

uint64_t standby_run(struct manager *manager, uint64_t now)
{
    struct watch *watch = &manager->watch;
    if (follows_a_master(manager)) {
        watch_start(watch, manager->context.engine, manager->last,
                    manager->context.election.rules.patience, now);
        manager->watched = manager->last->serial;
        sync_follow(&manager->copy, &manager->context, manager->port, manager->last->rival->guid);
        manager->following_since = now;
        manager->next_sweep = NEVER;
    }
    if (!watch->sweep)
        return NEVER;
    watch->always_answers = sync_master_is_ours(&manager->copy);
    uint64_t deadline = watch_run(watch, now);
    if (watch->sighting == MASTER_ALIVE)
        return earlier(earlier(deadline, sync_run(&manager->copy, now)), claim_turn(manager, now));
    act_on_sighting(manager, now);
    return now;
}
