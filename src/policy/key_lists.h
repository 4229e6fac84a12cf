/* Lists of P_Keys, each kept once however many ports have it, so that equal lists have equal names.
 */
#pragma once

#include "base/alloc.h"
#include "base/guid_map.h"

enum { PKEY_BASE = 0x7fff, PKEY_DEFAULT_BASE = PKEY_BASE };

/* All zeros holds no list. No list is named 0. */
struct key_lists {
    ARRAY(uint16_t) words; /* for each list its length, its keys and a 0; it is named by the keys */
    struct guid_map by_hash;
};

/* It moves when a list is added. */
struct key_list {
    const uint16_t *at;
    uint32_t count;
};

/* Zeros at the end are left out. The keys must not lie in `lists`. */
uint32_t key_lists_add(struct key_lists *lists, struct key_list list);
void key_lists_free(struct key_lists *lists);

static inline struct key_list key_lists_get(const struct key_lists *lists, uint32_t name)
{
    return name ? (struct key_list){lists->words.at + name, lists->words.at[name - 1]}
                : (struct key_list){0};
}

/* The list after this one, or the first after 0. Returns 0 after the last. */
static inline uint32_t key_lists_next(const struct key_lists *lists, uint32_t name)
{
    uint32_t next = name ? name + key_lists_get(lists, name).count + 2 : 1;
    return next < lists->words.count ? next : 0;
}

static inline uint16_t key_list_at(struct key_list list, uint32_t index)
{
    return index < list.count ? list.at[index] : 0;
}
