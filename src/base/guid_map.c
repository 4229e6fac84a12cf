#include "base/guid_map.h"

#include <assert.h>

#include "base/alloc.h"
#include "base/random.h"

struct guid_slot {
    uint64_t guid;
    uint32_t index;
};

/* The slot that holds the key, or the empty one where it belongs. */
static struct guid_slot *slot_for(const struct guid_map *map, uint64_t guid)
{
    uint64_t mask = map->room - 1;
    uint64_t at = hash64(guid) & mask;
    while (map->slots[at].guid && map->slots[at].guid != guid)
        at = (at + 1) & mask;
    return &map->slots[at];
}

static void grow(struct guid_map *map)
{
    struct guid_map old = *map;
    map->room = old.room ? 2 * old.room : 16;
    map->slots = NEW_ARRAY(struct guid_slot, map->room);
    for (uint32_t i = 0; i < old.room; i++)
        if (old.slots[i].guid)
            *slot_for(map, old.slots[i].guid) = old.slots[i];
    free(old.slots);
}

void guid_map_prefetch(const struct guid_map *map, uint64_t guid)
{
    if (map->count)
        __builtin_prefetch(&map->slots[hash64(guid) & (map->room - 1)]);
}

uint32_t guid_map_get(const struct guid_map *map, uint64_t guid)
{
    if (!map->count)
        return NONE;
    const struct guid_slot *slot = slot_for(map, guid);
    return slot->guid ? slot->index : NONE;
}

void guid_map_put(struct guid_map *map, uint64_t guid, uint32_t index)
{
    assert(guid != 0);
    if (map->count >= map->room / 2)
        grow(map);
    struct guid_slot *slot = slot_for(map, guid);
    map->count += !slot->guid;
    *slot = (struct guid_slot){guid, index};
}

void guid_map_remove(struct guid_map *map, uint64_t guid)
{
    struct guid_slot *slot = map->count ? slot_for(map, guid) : NULL;
    if (!slot || !slot->guid)
        return;
    slot->guid = 0;
    map->count--;

    /* The keys after it may have been pushed past the new hole, so each is placed again. */
    for (size_t at = (size_t)(slot - map->slots);;) {
        at = (at + 1) & (map->room - 1);
        struct guid_slot moved = map->slots[at];
        if (!moved.guid)
            return;
        map->slots[at].guid = 0;
        *slot_for(map, moved.guid) = moved;
    }
}

void guid_map_free(struct guid_map *map)
{
    free(map->slots);
    *map = (struct guid_map){0};
}
