#include "route/order.h"

static uint32_t take_first_bit(uint64_t *bits, uint32_t words)
{
    for (uint32_t word = 0; word < words; word++) {
        if (bits[word]) {
            uint32_t bit = (uint32_t)__builtin_ctzll(bits[word]);
            bits[word] &= bits[word] - 1;
            return word * 64 + bit;
        }
    }
    return NONE;
}

uint16_t *order_rank_channels(struct mesh *mesh, const uint16_t *precedence)
{
    uint32_t count = mesh->switches.count;
    uint32_t words = count / 64 + 1;
    uint16_t *sequence = NEW_ARRAY(uint16_t, count);
    uint32_t *place = NEW_ARRAY(uint32_t, count); /* in `precedence` */
    uint64_t *ready = NEW_ARRAY(uint64_t, words); /* by place */
    bool *taken = NEW_ARRAY(bool, count);
    for (uint32_t i = 0; i < count; i++)
        place[precedence[i]] = i;

    for (uint32_t position = 0, next_root = 0; position < count; position++) {
        uint32_t first = take_first_bit(ready, words);
        while (taken[precedence[next_root]])
            next_root++;
        uint16_t s = sequence[position] = precedence[first == NONE ? next_root : first];
        taken[s] = true;
        mesh->position[s] = (uint16_t)position;
        FOR_CHANNELS (c, mesh, s) {
            uint32_t to = mesh->channels.at[c].to;
            if (!taken[to])
                ready[place[to] / 64] |= UINT64_C(1) << place[to] % 64;
        }
    }
    for (uint32_t c = 0; c < mesh->channels.count; c++)
        mesh->rank[c] = order_rank(mesh, mesh->channels.at[c].from, mesh->channels.at[c].to);
    free(place);
    free(ready);
    free(taken);
    return sequence;
}

void order_rerank(const uint16_t *precedence, uint32_t known, struct mesh *now)
{
    uint16_t *all = NEW_ARRAY(uint16_t, now->switches.count);
    uint16_t *depth = NEW_ARRAY(uint16_t, now->switches.count);
    for (uint32_t i = 0; i < known; i++)
        depth[all[i] = precedence[i]] = 1;
    mesh_spread_to_rest(now, all, known, depth);
    free(order_rank_channels(now, all));
    free(all);
    free(depth);
}
