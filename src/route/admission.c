#include "route/admission.h"

#include <assert.h>

#include "base/sort.h"

/* Sorts the first `count` found channels by rank, and puts them in the ring just below `next`. */
static void insert_found(struct admission *admission, uint32_t count, uint32_t next)
{
    for (uint32_t i = 0; i < count; i++)
        admission->keys[i] =
            (uint64_t)admission->mesh->rank[admission->found[i]] << 32 | admission->found[i];
    sort_numbers(admission->keys, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t c = admission->found[i] = (uint32_t)admission->keys[i];
        admission->above[admission->below[c] = admission->below[next]] = c;
        admission->below[admission->above[c] = next] = c;
    }
}

static void space_ranks(struct admission *admission)
{
    uint32_t end = admission->mesh->channels.count;
    uint32_t gap = UINT32_MAX / (end + 1);
    for (uint32_t c = admission->above[end], rank = gap; c != end;
         c = admission->above[c], rank += gap)
        admission->mesh->rank[c] = rank;
}

void admission_init(struct admission *admission, struct mesh *mesh)
{
    uint32_t channels = mesh->channels.count;
    unsigned words = 1;
    for (uint32_t s = 0; s < mesh->switches.count; s++)
        while (mesh_degree(mesh, s) > 64 * words)
            words++;
    *admission = (struct admission){
        .mesh = mesh,
        .words = words,
        .admitted = NEW_ARRAY(uint64_t, (size_t)channels * words),
        .refused = NEW_ARRAY(uint64_t, (size_t)channels * words),
        .below = NEW_ARRAY(uint32_t, channels + 1),
        .above = NEW_ARRAY(uint32_t, channels + 1),
        .found = NEW_ARRAY(uint32_t, channels + 1),
        .keys = NEW_ARRAY(uint64_t, channels),
        .seen = NEW_ARRAY(uint64_t, (size_t)mesh->switches.count * words),
    };
    admission->below[channels] = admission->above[channels] = channels;
    for (uint32_t c = 0; c < channels; c++)
        admission->found[c] = c;
    insert_found(admission, channels, channels);
    space_ranks(admission);
}

void admission_free(struct admission *admission)
{
    free(admission->admitted);
    free(admission->refused);
    free(admission->below);
    free(admission->above);
    free(admission->found);
    free(admission->keys);
    free(admission->seen);
}

/* Finds the channels that lead to `in` and rank above `out`. False if `out` leads there too. */
static bool search(struct admission *admission, uint32_t in, uint32_t out, uint32_t effort,
                   uint32_t *found_count)
{
    const struct mesh *mesh = admission->mesh;
    const struct channel *channels = mesh->channels.at;
    const uint32_t *rank = mesh->rank;
    uint32_t *found = admission->found;
    uint32_t lowest = rank[out];
    size_t words = admission->words;
    uint32_t count = 1;
    uint32_t done = 0;
    bool closes = false;
    for (found[0] = in; done < count && count <= effort && !closes; done++) {
        uint32_t s = channels[found[done]].from;
        for (size_t word = 0; word < words; word++) {
            const struct channel *links = channels + mesh->switches.at[s].first_channel + 64 * word;
            uint64_t *seen = &admission->seen[s * words + word];
            uint64_t fresh = admission->admitted[found[done] * words + word] & ~*seen;
            for (*seen |= fresh; fresh; fresh &= fresh - 1) {
                uint32_t c = found[count] = links[__builtin_ctzll(fresh)].back;
                count += rank[c] > lowest;
                closes |= c == out;
            }
        }
    }
    for (uint32_t i = 0; i < done; i++)
        for (size_t word = 0; word < words; word++)
            admission->seen[channels[found[i]].from * words + word] = 0;
    *found_count = count;
    return done == count && !closes;
}

/* Moves the found channels to just below `out`, keeping their order. */
static void move_found(struct admission *admission, uint32_t count, uint32_t out)
{
    uint32_t *rank = admission->mesh->rank;
    uint32_t before = admission->below[out];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t c = admission->found[i];
        admission->above[admission->below[c]] = admission->above[c];
        admission->below[admission->above[c]] = admission->below[c];
    }
    insert_found(admission, count, out);
    uint32_t floor = before == admission->mesh->channels.count ? 0 : rank[before];
    uint32_t gap = (rank[out] - floor) / (count + 1);
    for (uint32_t i = 0; i < count; i++)
        rank[admission->found[i]] = floor + (i + 1) * gap;
    if (!gap)
        space_ranks(admission);
}

bool admission_admit(struct admission *admission, uint32_t in, uint32_t out, uint32_t effort)
{
    const struct mesh *mesh = admission->mesh;
    const struct channel *arrival = &mesh->channels.at[in];
    uint32_t link = arrival->back - mesh->switches.at[arrival->to].first_channel;
    size_t word = (size_t)out * admission->words + link / 64;
    uint64_t bit = UINT64_C(1) << link % 64;
    if (mesh->rank[in] > mesh->rank[out]) {
        uint32_t count;
        if (admission->refused[word] & bit || !search(admission, in, out, effort, &count)) {
            admission->refused[word] |= bit;
            return false;
        }
        move_found(admission, count, out);
    }
    admission->admitted[word] |= bit;
    return true;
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
