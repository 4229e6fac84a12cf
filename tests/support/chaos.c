#include "support/chaos.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "route/reach.h"
#include "sm/state.h"
#include "support/host.h"
#include "support/route_support.h"

#define TICK (20 * MILLISECOND)
#define HEALING_TIME (150 * SECOND)

enum { MANAGERS = 3, CLIENTS = 4, GROUPS = 8, EVENTS = 14, FIRST_TENANT = 0x8010 };

/* One bit for each client and group. */
typedef uint32_t joins;

struct seat {
    uint32_t port;
    struct store store;
    struct manager_options options;
    struct rig_manager *running;
    /* What it must know: what it acknowledged, and what its master knew before an update began. */
    joins known;
    joins offered;
    uint64_t offered_by;
    uint64_t updated_at;
};

struct chaos {
    uint64_t seed;
    bool is_loud;
    struct random random;
    struct rig rig;
    ARRAY(uint32_t) hosts; /* their ports: the managers' first, and then the clients' */
    uint16_t *lids;        /* by port, as first given */
    struct seat seats[MANAGERS];
    struct host clients[CLIENTS];
    unsigned asked[CLIENTS]; /* the group of the request in flight, plus one */
    bool is_calm;
    uint64_t next_tick;
};

#define BROKEN(chaos, format, ...) fail_msg("seed %" PRIu64 ": " format, (chaos)->seed, __VA_ARGS__)

static const char *name_at(const struct chaos *chaos, uint32_t port)
{
    return port_node(&chaos->rig.fabric, &chaos->rig.fabric.ports.at[port])->description;
}

static void tell(struct chaos *chaos, const char *what, uint32_t port)
{
    if (!chaos->is_loud)
        return;
    for (struct seat *seat = chaos->seats; seat < chaos->seats + MANAGERS; seat++) {
        struct buffer *log = seat->running ? &seat->running->log : &(struct buffer){0};
        if (log->length)
            printf("[%s]\n%s", name_at(chaos, seat->port), log->bytes);
        log->length = 0;
    }
    if (what)
        printf("== %.2f s: %s %s:%u\n", (double)chaos->rig.now / SECOND, what, name_at(chaos, port),
               chaos->rig.fabric.ports.at[port].number);
}

static const struct port_info *info_at(const struct chaos *chaos, uint32_t port)
{
    return sim_port_info(chaos->rig.sim, port);
}

/* A host forgets its groups with its link, and a master those of the hosts that it cannot reach. */
static void forget_unreachable(struct chaos *chaos)
{
    struct fabric *fabric = &chaos->rig.fabric;
    struct port_indices cut_off = {0};
    FOR_EACH (port, fabric->ports)
        port->unrouted =
            port_info_port_state(info_at(chaos, port_index(fabric, port))) <= PORT_DOWN;
    reach_find_cut_off(fabric, NONE, &cut_off);
    joins lost = 0;
    FOR_EACH (port, cut_off) {
        for (unsigned i = 0; i < CLIENTS; i++)
            if (*port == chaos->clients[i].index)
                lost |= ((UINT32_C(1) << GROUPS) - 1) << i * GROUPS;
        for (unsigned i = 0; i < MANAGERS; i++)
            if (*port == chaos->seats[i].port)
                lost = UINT32_MAX;
    }
    for (struct seat *seat = chaos->seats; seat < chaos->seats + MANAGERS; seat++) {
        seat->known &= ~lost;
        seat->offered &= ~lost;
    }
    ARRAY_FREE(cut_off);
}

static void follow_sync(struct chaos *chaos, struct seat *seat)
{
    const struct sync_copy *copy = &seat->running->manager->copy;
    if (!copy->updated_at || copy->updated_at == seat->updated_at)
        return;
    joins masters = 0;
    for (const struct seat *other = chaos->seats; other < chaos->seats + MANAGERS; other++)
        if (chaos->rig.fabric.ports.at[other->port].guid == copy->master_guid)
            masters = other->known;
    seat->known = seat->offered_by == copy->master_guid ? seat->offered & masters : 0;
    seat->offered = masters;
    seat->offered_by = copy->master_guid;
    seat->updated_at = copy->updated_at;
}

static void run_client(struct chaos *chaos, unsigned number)
{
    struct host *client = &chaos->clients[number];
    if (!host_poll(client))
        return;
    for (struct seat *seat = chaos->seats; seat < chaos->seats + MANAGERS; seat++)
        if (chaos->asked[number] && !client->status && seat->running &&
            client->replier == chaos->lids[seat->port])
            seat->known |= UINT32_C(1) << (number * GROUPS + chaos->asked[number] - 1);
    chaos->asked[number] = 0;
    if (chaos->is_calm || random_below(&chaos->random, 50))
        return;
    if (random_below(&chaos->random, 2)) {
        host_send(client, METHOD_GET_TABLE, ATTR_NODE_RECORD, 0, &(struct node_record){0},
                  sizeof(struct node_record));
        return;
    }
    chaos->asked[number] = 1 + random_below(&chaos->random, GROUPS);
    struct member_record record = numbered_join(client, chaos->asked[number]);
    host_send(client, METHOD_SET, ATTR_MEMBER_RECORD, MASK_CREATE, &record, sizeof record);
}

/* Hosts alternate between two tenants. A manager's port has a right to the default partition. */
static void check_tenants(const struct chaos *chaos)
{
    for (uint32_t i = MANAGERS; i < chaos->hosts.count; i++) {
        uint32_t port = chaos->hosts.at[i];
        for (unsigned index = 0;
             index < 4 && port_info_port_state(info_at(chaos, port)) == PORT_ACTIVE; index++) {
            uint16_t key = sim_pkey(chaos->rig.sim, port, index);
            if (key && key != PKEY_DEFAULT_BASE && key != FIRST_TENANT + i % 2)
                BROKEN(chaos, "tenants are not apart: %s has P_Key %#x", name_at(chaos, port), key);
        }
    }
}

static uint64_t act(void *context, uint64_t now)
{
    struct chaos *chaos = context;
    for (struct seat *seat = chaos->seats; seat < chaos->seats + MANAGERS; seat++)
        if (seat->running)
            follow_sync(chaos, seat);
    if (now < chaos->next_tick)
        return chaos->next_tick;
    for (unsigned i = 0; i < CLIENTS; i++)
        run_client(chaos, i);
    if (!chaos->is_calm || chaos->next_tick % SECOND < TICK) {
        forget_unreachable(chaos);
        check_tenants(chaos);
    }
    tell(chaos, NULL, 0);
    return chaos->next_tick = now + (chaos->is_calm ? SECOND : TICK);
}

static void start_manager(struct chaos *chaos, struct seat *seat)
{
    seat->running = rig_start(&chaos->rig, name_at(chaos, seat->port), seat->options);
}

static void trouble_manager(struct chaos *chaos)
{
    struct seat *seat = &chaos->seats[random_below(&chaos->random, MANAGERS)];
    if (!seat->running) {
        tell(chaos, "start", seat->port);
        start_manager(chaos, seat);
    } else if (seat->running->stalled || random_below(&chaos->random, 2)) {
        tell(chaos, seat->running->stalled ? "resume" : "stop", seat->port);
        seat->running->stalled = !seat->running->stalled;
    } else {
        tell(chaos, "kill", seat->port);
        rig_kill(seat->running);
        seat->running = NULL;
        seat->known = seat->offered = 0;
        /* A reply that is still on its way is not the word of its successor on that port. */
        memset(chaos->asked, 0, sizeof chaos->asked);
    }
}

static void trouble_fabric(struct chaos *chaos)
{
    const struct fabric *fabric = &chaos->rig.fabric;
    struct sim *sim = chaos->rig.sim;
    unsigned kind = random_below(&chaos->random, 6);
    uint32_t port =
        kind == 0 ? chaos->hosts
                        .at[MANAGERS + random_below(&chaos->random, chaos->hosts.count - MANAGERS)]
                  : port_index(fabric, random_trunk(fabric, &chaos->random));
    tell(chaos, kind < 2 ? "reboot" : kind < 4 ? "cut" : "flap", port);
    if (kind < 2)
        sim_power(sim, fabric->ports.at[port].node, false);
    else
        sim_cut(sim, port);
    forget_unreachable(chaos);
    if (kind == 2 || kind == 3)
        return;
    rig_run(&chaos->rig, random_below(&chaos->random, 1500) * MILLISECOND);
    if (kind < 2)
        sim_power(sim, fabric->ports.at[port].node, true);
    else
        sim_plug(sim, port);
}

static struct path write_partitions(const struct chaos *chaos)
{
    struct buffer text = {0};
    buffer_add_string(&text, "Default=0x7fff : ALL=limited, SELF=full;\n");
    for (uint32_t i = MANAGERS; i < chaos->hosts.count; i++)
        buffer_printf(&text, "t%u=%#x : %#" PRIx64 "=full;\n", i % 2,
                      (FIRST_TENANT + i % 2) & PKEY_BASE,
                      chaos->rig.fabric.ports.at[chaos->hosts.at[i]].guid);
    struct path path = scratch_file("partitions.conf", text.bytes);
    buffer_free(&text);
    return path;
}

/* The last manager may have been given no partitions at all. */
static void seat_managers(struct chaos *chaos)
{
    struct path partitions = write_partitions(chaos);
    struct path secret = scratch_file("secret", "0123456789abcdef0123456789abcdef");
    chmod(secret.text, 0600);
    bool has_secret = random_below(&chaos->random, 2);
    for (unsigned i = 0; i < MANAGERS; i++) {
        struct seat *seat = &chaos->seats[i];
        struct error error;
        char *name = alloc_printf("state%u", i);
        bool has_file = i + 1 < MANAGERS || random_below(&chaos->random, 2);
        seat->port = chaos->hosts.at[i];
        seat->options = rig_options(&chaos->rig, MANAGE_ALWAYS,
                                    "sm_priority %u\n%spartition_config_file %s\n%ssecret_file %s",
                                    random_below(&chaos->random, 3), has_file ? "" : "#",
                                    partitions.text, has_secret ? "" : "#", secret.text);
        scratch_remove(name);
        assert_ok(store_open(&seat->store, scratch_path(name).text, true, &error), error);
        seat->options.store = &seat->store;
        free(name);
        start_manager(chaos, seat);
        rig_run(&chaos->rig, 2 * SECOND);
    }
}

static void set_up(struct chaos *chaos)
{
    static const char *const shapes[] = {"fattree2:4",     "fattree2:6",   "fattree3:4",
                                         "dragonfly+:4:3", "hyperx:1:3:3", "torus:1:3:3",
                                         "random:1:10:3"};
    struct rig *rig = &chaos->rig;
    rig_load(rig, shapes[random_below(&chaos->random, COUNT_OF(shapes))]);
    rig_power_on(rig, (struct sim_options){.seed = chaos->seed, .hop_latency = MICROSECOND});
    FOR_EACH (port, rig->fabric.ports) {
        if (!port->guid || !port->number)
            continue;
        uint32_t place = random_below(&chaos->random, chaos->hosts.count + 1);
        ARRAY_PUSH(chaos->hosts, port_index(&rig->fabric, port));
        chaos->hosts.at[chaos->hosts.count - 1] = chaos->hosts.at[place];
        chaos->hosts.at[place] = port_index(&rig->fabric, port);
    }
    assert_true(chaos->hosts.count >= MANAGERS + CLIENTS);
    seat_managers(chaos);
    chaos->lids = NEW_ARRAY(uint16_t, rig->fabric.ports.count);
    for (uint32_t port = 0; port < rig->fabric.ports.count; port++)
        chaos->lids[port] =
            rig->fabric.ports.at[port].guid ? port_info_lid(info_at(chaos, port)) : 0;
    for (unsigned i = 0; i < CLIENTS; i++)
        host_open_at(&chaos->clients[i], rig, chaos->hosts.at[MANAGERS + i]);
    rig->actor = act;
    rig->actor_context = chaos;
}

static void set_weather(struct chaos *chaos, bool is_bad)
{
    struct random *random = &chaos->random;
    sim_set_loss(chaos->rig.sim, is_bad && random_below(random, 2) ? random_below(random, 6) : 0);
    sim_set_duplication(chaos->rig.sim, is_bad ? random_below(random, 3) : 0);
    sim_set_delay(chaos->rig.sim, is_bad ? random_below(random, 3) : 0, 40 * MILLISECOND);
}

static void heal(struct chaos *chaos)
{
    tell(chaos, "heal", 0);
    set_weather(chaos, false);
    FOR_EACH (port, chaos->rig.fabric.ports)
        if (port->peer != NONE &&
            port_info_port_state(info_at(chaos, port_index(&chaos->rig.fabric, port))) <= PORT_DOWN)
            sim_plug(chaos->rig.sim, port_index(&chaos->rig.fabric, port));
    for (struct seat *seat = chaos->seats; seat < chaos->seats + MANAGERS; seat++) {
        if (!seat->running)
            start_manager(chaos, seat);
        seat->running->stalled = false;
    }
    rig_run(&chaos->rig, 3 * SECOND);
    chaos->is_calm = true;
    rig_run(&chaos->rig, HEALING_TIME);
}

static const struct seat *the_master(const struct chaos *chaos)
{
    const struct seat *master = chaos->seats;
    unsigned masters = 0;
    for (const struct seat *seat = chaos->seats; seat < chaos->seats + MANAGERS; seat++) {
        if (manager_state(seat->running->manager) == SM_MASTER) {
            master = seat;
            masters++;
        }
    }
    if (masters != 1)
        BROKEN(chaos, "there are %u masters", masters);
    return master;
}

static void check_joins(struct chaos *chaos, const struct seat *master)
{
    struct host asker;
    host_open_at(&asker, &chaos->rig, master->port);
    asker.sa_key = 1;
    for (unsigned bit = 0; bit < CLIENTS * GROUPS; bit++) {
        const struct host *client = &chaos->clients[bit / GROUPS];
        struct member_record record = numbered_join(client, bit % GROUPS + 1);
        if (!(master->known >> bit & 1))
            continue;
        if (HOST_CALL(&asker, METHOD_GET, ATTR_MEMBER_RECORD, 3, &record))
            BROKEN(chaos, "a join of %s to group %u is lost", name_at(chaos, client->index),
                   bit % GROUPS + 1);
        for (unsigned other = bit % GROUPS; other < bit; other += GROUPS)
            if (master->known >> other & 1 &&
                !multicast_arrives(&chaos->rig, member_record_mlid(&record), client->index,
                                   chaos->clients[other / GROUPS].index))
                BROKEN(chaos, "multicast from %s does not arrive", name_at(chaos, client->index));
    }
    host_close(&asker);
}

static void judge(struct chaos *chaos)
{
    const struct seat *master = the_master(chaos);
    rig_assert_up(&chaos->rig, master->port);
    for (uint32_t port = 0; port < chaos->rig.fabric.ports.count; port++) {
        if (chaos->lids[port] && port_info_lid(info_at(chaos, port)) != chaos->lids[port])
            BROKEN(chaos, "the LID of %s has moved", name_at(chaos, port));
        if (chaos->lids[port] &&
            port_info_master_sm_lid(info_at(chaos, port)) != chaos->lids[master->port])
            BROKEN(chaos, "%s does not know the master", name_at(chaos, port));
    }
    check_joins(chaos, master);
}

void chaos_run(uint64_t seed, bool prints_its_story)
{
    struct chaos chaos = {.seed = seed, .is_loud = prints_its_story, .random = {seed}};
    set_up(&chaos);
    set_weather(&chaos, true);
    for (unsigned event = 0; event < EVENTS; event++) {
        (random_below(&chaos.random, 2) ? trouble_manager : trouble_fabric)(&chaos);
        rig_run(&chaos.rig, (UINT64_C(1) << random_below(&chaos.random, 14)) * MILLISECOND);
    }
    heal(&chaos);
    judge(&chaos);

    for (unsigned i = 0; i < CLIENTS; i++)
        host_close(&chaos.clients[i]);
    rig_close(&chaos.rig);
    for (unsigned i = 0; i < MANAGERS; i++)
        store_close(&chaos.seats[i].store);
    ARRAY_FREE(chaos.hosts);
    free(chaos.lids);
}
