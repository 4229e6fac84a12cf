#include "policy/pkey_table.h"

struct placing {
    struct key_list held;
    const uint16_t *keys;
    uint32_t key_count;
    uint32_t room;
    uint16_t *table;
    bool placed[MOST_PKEYS]; /* by the index into `keys` */
    uint32_t tried;          /* how far free_index has come */
};

/* A wish is in this order. */
static int rank(uint16_t key)
{
    return (key & PKEY_BASE) << 1 | !(key & PKEY_FULL_MEMBER);
}

static int compare_keys(const void *a, const void *b)
{
    return rank(*(const uint16_t *)a) - rank(*(const uint16_t *)b);
}

/* Puts the key there if it is wished and has no place yet. */
static bool place(struct placing *placing, uint16_t key, uint32_t index)
{
    const uint16_t *wished = placing->key_count ? bsearch(&key, placing->keys, placing->key_count,
                                                          sizeof key, compare_keys)
                                                : NULL;
    if (!wished || placing->placed[wished - placing->keys] || placing->table[index])
        return false;
    placing->placed[wished - placing->keys] = true;
    placing->table[index] = key;
    return true;
}

/* A queue pair that is left on a vacated index would change partitions if the index were given out
 * again. So indexes past all that were held come first, then old holes, and those only last. */
static uint32_t free_index(struct placing *placing)
{
    for (; placing->tried < 2 * placing->room; placing->tried++) {
        uint32_t index = (placing->held.count + placing->tried) % placing->room;
        bool was_in_use = key_list_at(placing->held, index) & PKEY_BASE;
        if (!placing->table[index] && (!was_in_use || placing->tried >= placing->room))
            return index;
    }
    return NONE;
}

static void keep_held(struct placing *placing, uint16_t flip)
{
    for (uint32_t index = 0; index < placing->held.count && index < placing->room; index++)
        if (placing->held.at[index] & PKEY_BASE)
            place(placing, placing->held.at[index] ^ flip, index);
}

static void place_anywhere(struct placing *placing, uint32_t wished, struct pkey_table_plan *plan)
{
    uint32_t index = placing->placed[wished] ? NONE : free_index(placing);
    if (index != NONE)
        place(placing, placing->keys[wished], index);
    plan->left_out += !placing->placed[wished];
}

static bool is_wished(const struct placing *placing, uint16_t key)
{
    for (uint32_t i = 0; i < placing->key_count; i++)
        if (!((placing->keys[i] ^ key) & PKEY_BASE))
            return true;
    return false;
}

void pkey_table_place(struct key_list held, const struct pkey_wish *wish, uint32_t room,
                      struct pkey_table_plan *plan)
{
    /* The default key comes last in a wish, and must not be the one that is cut. */
    uint32_t excess = wish->keys.count > MOST_PKEYS ? wish->keys.count - MOST_PKEYS : 0;
    struct placing placing = {
        held, wish->keys.at + excess, wish->keys.count - excess, room, plan->at, {false}, 0};
    memset(plan->at, 0, room * sizeof *plan->at);
    plan->count = room;
    plan->left_out = excess;

    bool has_first = wish->at_index0 && place(&placing, wish->at_index0, 0);
    if (!has_first && !is_wished(&placing, key_list_at(held, 0)) &&
        !place(&placing, PKEY_DEFAULT, 0))
        place(&placing, PKEY_DEFAULT_BASE, 0);
    keep_held(&placing, 0);
    keep_held(&placing, PKEY_FULL_MEMBER);

    uint32_t others = placing.key_count;
    while (others && (placing.keys[others - 1] & PKEY_BASE) == PKEY_DEFAULT_BASE)
        others--;
    for (uint32_t i = 0; i < placing.key_count; i++)
        place_anywhere(&placing, (others + i) % placing.key_count, plan);
}

void pkey_wish_of(struct key_list table, struct pkey_wish *wish)
{
    wish->at_index0 = 0;
    wish->keys.count = 0;
    for (uint32_t i = 0; i < table.count; i++)
        if (table.at[i] & PKEY_BASE)
            ARRAY_PUSH(wish->keys, table.at[i]);
    if (!wish->keys.count)
        return;
    uint16_t *keys = wish->keys.at;
    qsort(keys, wish->keys.count, sizeof *keys, compare_keys);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < wish->keys.count; i++)
        if (keys[i] != keys[kept - 1])
            keys[kept++] = keys[i];
    wish->keys.count = kept;
}

bool pkey_table_is_open(struct key_list table)
{
    bool has_default = false;
    for (uint32_t i = 0; i < table.count; i++) {
        if (table.at[i] & PKEY_BASE && (table.at[i] & PKEY_BASE) != PKEY_DEFAULT_BASE)
            return false;
        has_default |= table.at[i] == PKEY_DEFAULT;
    }
    return has_default;
}
