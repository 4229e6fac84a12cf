#include "route/common_order.h"

#include "route/admission.h"
#include "route/order.h"

/* Bounds on the search for one turn and on the number of searches. Past them, routes are
 * interrupted that could perhaps have stayed. */
enum { EFFORT = 2048, SEARCHES = 4096 };

uint32_t *common_order_of_routing(const struct routing *routing, const struct turns *links)
{
    const struct mesh *mesh = routing->mesh;
    uint32_t *rank = NEW_ARRAY(uint32_t, links->port_count);
    for (uint32_t index = 0; index < links->switch_count; index++) {
        uint32_t s = mesh->by_fabric_index[index];
        for (unsigned number = 1; number <= links->last_number[index]; number++) {
            uint32_t port = turns_channel(links, index, number);
            uint32_t c = mesh_channel(mesh, s, number);
            if (c != NONE)
                rank[port] = mesh->rank[c];
            else if (port != NONE && !mesh->spanning)
                rank[port] = order_rank(mesh, s, mesh->by_fabric_index[links->next_switch[port]]);
        }
    }
    return rank;
}

struct widening {
    struct mesh mesh;
    struct admission admission;
    uint32_t *port; /* by channel */
    uint32_t searches_left;
};

/* Without `may_search`, admits only the turns that rise already. False if some turn is left out. */
static bool admit_all(struct widening *work, const struct turns *turns, bool may_search)
{
    const struct mesh *mesh = &work->mesh;
    bool all = true;
    for (uint32_t in = 0; in < mesh->channels.count; in++) {
        FOR_CHANNELS (out, mesh, mesh->channels.at[in].to) {
            if (!turns_has(turns, work->port[in], mesh->channels.at[out].port))
                continue;
            bool rises = mesh->rank[in] < mesh->rank[out];
            bool searches = !rises && may_search && work->searches_left;
            work->searches_left -= searches;
            all &= (rises || searches) && admission_admit(&work->admission, in, out, EFFORT);
        }
    }
    return all;
}

bool common_order_widen(uint32_t *rank, const struct fabric *fabric, const struct turns *new_turns,
                        const struct turns *preferred, const struct turns *old_turns)
{
    struct widening work = {.searches_left = SEARCHES};
    struct mesh *mesh = &work.mesh;
    mesh_of_live_links(mesh, fabric);
    work.port = NEW_ARRAY(uint32_t, mesh->channels.count);
    for (uint32_t c = 0; c < mesh->channels.count; c++) {
        const struct channel *channel = &mesh->channels.at[c];
        work.port[c] =
            old_turns->first_port[mesh->switches.at[channel->from].fabric_index] + channel->port;
        mesh->rank[c] = rank[work.port[c]];
    }
    admission_init(&work.admission, mesh);
    admit_all(&work, new_turns, false);
    admit_all(&work, preferred, false);
    admit_all(&work, preferred, true);
    admit_all(&work, old_turns, false);
    bool all = admit_all(&work, old_turns, true);
    for (uint32_t c = 0; c < mesh->channels.count; c++)
        rank[work.port[c]] = mesh->rank[c];
    admission_free(&work.admission);
    mesh_free(mesh);
    free(work.port);
    return all;
}
