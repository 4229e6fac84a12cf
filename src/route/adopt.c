/* Finds for a site's tables the ranks and the multicast backbone that our own come with. */
#include "route/adopt.h"

#include "route/admission.h"
#include "route/baseline.h"
#include "route/prove.h"

enum { MOST_ROOTS = 32 };

static bool is_used(const struct mesh *mesh, const struct turns *turns, uint32_t in, uint32_t out)
{
    const struct channel *channel = &mesh->channels.at[in];
    uint32_t port =
        turns->first_port[mesh->switches.at[channel->from].fabric_index] + channel->port;
    return turns_has(turns, port, mesh->channels.at[out].port);
}

static bool all_rise(const struct mesh *mesh, const struct turns *turns)
{
    for (uint32_t in = 0; in < mesh->channels.count; in++)
        FOR_CHANNELS (out, mesh, mesh->channels.at[in].to)
            if (is_used(mesh, turns, in, out) && mesh->rank[in] >= mesh->rank[out])
                return false;
    return true;
}

/* Topological order; the turns have no cycle. */
static void rank_by_turns(struct mesh *mesh, const struct turns *turns)
{
    uint32_t *feeders = NEW_ARRAY(uint32_t, mesh->channels.count);
    uint32_t *queue = NEW_ARRAY(uint32_t, mesh->channels.count);
    uint32_t count = 0;
    for (uint32_t in = 0; in < mesh->channels.count; in++)
        FOR_CHANNELS (out, mesh, mesh->channels.at[in].to)
            feeders[out] += is_used(mesh, turns, in, out);
    for (uint32_t c = 0; c < mesh->channels.count; c++)
        if (!feeders[c])
            queue[count++] = c;
    for (uint32_t rank = 0; rank < count; rank++) {
        mesh->rank[queue[rank]] = rank;
        FOR_CHANNELS (out, mesh, mesh->channels.at[queue[rank]].to)
            if (is_used(mesh, turns, queue[rank], out) && !--feeders[out])
                queue[count++] = out;
    }
    free(feeders);
    free(queue);
}

/* Admits the turns between a link and the spanning links at the switch that it leaves. */
static bool admit_branch(struct admission *admission, uint32_t c)
{
    const struct mesh *mesh = admission->mesh;
    FOR_CHANNELS (other, mesh, mesh->channels.at[c].from)
        if (mesh->spanning[other] &&
            (!admission_admit(admission, mesh->channels.at[other].back, c, UINT32_MAX) ||
             !admission_admit(admission, mesh->channels.at[c].back, other, UINT32_MAX)))
            return false;
    return true;
}

/* Grows a spanning tree over each part, breadth first, from `root` in its part. False if some
 * switch cannot be added. */
static bool grow_spanning(struct admission *admission, uint32_t root)
{
    struct mesh *mesh = admission->mesh;
    uint16_t *queue = NEW_ARRAY(uint16_t, mesh->switches.count);
    bool *queued = NEW_ARRAY(bool, mesh->switches.count);
    uint32_t count = 0;
    for (uint32_t s = 0; s < mesh->switches.count; s++)
        if (s == root || (mesh->switches.at[s].part == s && mesh->switches.at[root].part != s))
            queued[queue[count++] = (uint16_t)s] = true;
    for (uint32_t i = 0; i < count; i++) {
        mesh->position[queue[i]] = (uint16_t)i;
        FOR_CHANNELS (c, mesh, queue[i]) {
            const struct channel *channel = &mesh->channels.at[c];
            if (queued[channel->to] || !admit_branch(admission, c))
                continue;
            mesh->spanning[c] = mesh->spanning[channel->back] = true;
            queued[queue[count++] = channel->to] = true;
        }
    }
    free(queue);
    free(queued);
    return count == mesh->switches.count;
}

static bool rank_from(struct mesh *mesh, const struct turns *turns, uint32_t root)
{
    struct admission admission;
    free(mesh->spanning);
    mesh->spanning = NEW_ARRAY(bool, mesh->channels.count);
    rank_by_turns(mesh, turns);
    admission_init(&admission, mesh);
    for (uint32_t in = 0; in < mesh->channels.count; in++)
        FOR_CHANNELS (out, mesh, mesh->channels.at[in].to)
            if (is_used(mesh, turns, in, out))
                admission_admit(&admission, in, out, 0);
    bool spans = grow_spanning(&admission, root);
    admission_free(&admission);
    return spans;
}

/* A tree that grows greedily can shut itself in, so several roots are tried. */
static bool rank_anew(struct mesh *mesh, const struct turns *turns)
{
    mesh->hubs.count = 0;
    for (uint32_t root = 0; root < mesh->switches.count && root < MOST_ROOTS; root++)
        if (rank_from(mesh, turns, root))
            return true;
    return false;
}

bool route_adopt(const struct fabric *fabric, const struct table_file *file,
                 struct routing *routing, struct error *error)
{
    struct tables tables;
    struct proof proof;
    *routing = (struct routing){0};
    if (!table_file_apply(file, fabric, &tables, error))
        return false;
    bool adopted =
        prove_tables(fabric, &tables, &proof, error) &&
        route_fabric(fabric, &(struct route_options){0}, routing, error) &&
        (all_rise(routing->mesh, &proof.graph) || rank_anew(routing->mesh, &proof.graph) ||
         FAIL(error, ERROR_FAULT,
              "no multicast tree was found that is free of credit loops with these tables"));
    proof_free(&proof);
    tables_free(&routing->tables);
    baseline_free(routing->baseline);
    *routing = (struct routing){.tables = tables, .engine = ROUTE_FILE, .mesh = routing->mesh};
    if (!adopted)
        routing_free(routing);
    return adopted;
}
