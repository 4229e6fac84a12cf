#include "route/admission.h"

#include <assert.h>

#include "base/sort.h"

enum turn_state { UNTRIED, ADMITTED, REFUSED };

void admission_init(struct admission *admission, struct mesh *mesh)
{
    uint32_t channels = mesh->channels.count;
    *admission = (struct admission){
        .mesh = mesh,
        .first_turn = NEW_ARRAY(uint32_t, channels),
        .by_rank = NEW_ARRAY(uint32_t, channels),
        .found = NEW_ARRAY(uint32_t, channels),
        .is_found = NEW_ARRAY(bool, channels),
    };
    uint64_t *keys = NEW_ARRAY(uint64_t, channels);
    uint32_t turns = 0;
    for (uint32_t c = 0; c < channels; c++) {
        admission->first_turn[c] = turns;
        turns += mesh_degree(mesh, mesh->channels.at[c].to);
        keys[c] = (uint64_t)mesh->rank[c] << 32 | c;
    }
    admission->states = NEW_ARRAY(uint8_t, turns);
    sort_numbers(keys, channels);
    for (uint32_t rank = 0; rank < channels; rank++)
        mesh->rank[admission->by_rank[rank] = (uint32_t)keys[rank]] = rank;
    free(keys);
}

void admission_free(struct admission *admission)
{
    free(admission->first_turn);
    free(admission->states);
    free(admission->by_rank);
    free(admission->found);
    free(admission->is_found);
}

static uint8_t *state_of(const struct admission *admission, uint32_t in, uint32_t out)
{
    const struct mesh *mesh = admission->mesh;
    uint32_t place = out - mesh->switches.at[mesh->channels.at[in].to].first_channel;
    return &admission->states[admission->first_turn[in] + place];
}

/* Finds the channels that follow `out` and rank no higher than `in`. False if `in` is one. */
static bool search(struct admission *admission, uint32_t in, uint32_t out, uint32_t effort,
                   uint32_t *count)
{
    const struct mesh *mesh = admission->mesh;
    admission->is_found[admission->found[(*count)++] = out] = true;
    for (uint32_t i = 0; i < *count; i++) {
        const uint8_t *state = &admission->states[admission->first_turn[admission->found[i]]];
        FOR_CHANNELS (next, mesh, mesh->channels.at[admission->found[i]].to) {
            if (*state++ != ADMITTED || mesh->rank[next] > mesh->rank[in] ||
                admission->is_found[next])
                continue;
            if (next == in || *count >= effort)
                return false;
            admission->is_found[admission->found[(*count)++] = next] = true;
        }
    }
    return true;
}

/* Moves the found channels to just after `in`, keeping their order. */
static void move_found(struct admission *admission, uint32_t in, uint32_t out)
{
    uint32_t *rank = admission->mesh->rank;
    uint32_t last = rank[in];
    uint32_t next = rank[out];
    uint32_t moved = 0;
    for (uint32_t old = next; old <= last; old++) {
        uint32_t c = admission->by_rank[old];
        if (admission->is_found[c])
            admission->found[moved++] = c;
        else
            admission->by_rank[rank[c] = next++] = c;
    }
    for (uint32_t i = 0; i < moved; i++)
        admission->by_rank[rank[admission->found[i]] = next++] = admission->found[i];
}

bool admission_admit(struct admission *admission, uint32_t in, uint32_t out, uint32_t effort)
{
    uint8_t *state = state_of(admission, in, out);
    if (admission->mesh->rank[in] < admission->mesh->rank[out]) {
        *state = ADMITTED;
    } else if (*state == UNTRIED) {
        uint32_t count = 0;
        *state = search(admission, in, out, effort, &count) ? ADMITTED : REFUSED;
        if (*state == ADMITTED)
            move_found(admission, in, out);
        while (count)
            admission->is_found[admission->found[--count]] = false;
    }
    return *state == ADMITTED;
}

void admission_admit_spanning(struct admission *admission)
{
    const struct mesh *mesh = admission->mesh;
    for (uint32_t in = 0; in < mesh->channels.count; in++) {
        if (!mesh->spanning[in])
            continue;
        FOR_CHANNELS (out, mesh, mesh->channels.at[in].to) {
            if (mesh->spanning[out] && out != mesh->channels.at[in].back) {
                bool admitted = admission_admit(admission, in, out, UINT32_MAX);
                assert(admitted);
            }
        }
    }
}
