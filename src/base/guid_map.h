/* A hash map from a GUID, or any other non-zero 64-bit key, to an index. All zeros is an empty map.
 */
#pragma once

#include <stdint.h>

/* The index that names nothing, here and in every dense array. */
#define NONE UINT32_MAX

struct guid_map {
    struct guid_slot *slots;
    uint32_t count;
    uint32_t room;
};

/* NONE when the key is absent. */
uint32_t guid_map_get(const struct guid_map *map, uint64_t guid);
/* Starts fetching the key's place from memory, for a look-up that is to come. */
void guid_map_prefetch(const struct guid_map *map, uint64_t guid);
void guid_map_put(struct guid_map *map, uint64_t guid, uint32_t index);
void guid_map_remove(struct guid_map *map, uint64_t guid);
void guid_map_free(struct guid_map *map);
