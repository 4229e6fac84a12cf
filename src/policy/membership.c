#include "policy/membership.h"

#include "base/random.h"

void membership_init(struct membership *membership, uint32_t port_count)
{
    *membership = (struct membership){0};
    membership->list_of_port.at = NEW_ARRAY(uint32_t, port_count);
    membership->list_of_port.count = membership->list_of_port.room = port_count;
    ARRAY_PUSH(membership->keys, 0);
}

/* An insertion sort, since tables are short and mostly in order. Returns the new length. */
static uint32_t insert_key(uint16_t *list, uint32_t length, uint16_t key)
{
    uint32_t place = length;
    while (place && (list[place - 1] & PKEY_BASE) > (key & PKEY_BASE))
        place--;
    if (place && (list[place - 1] & PKEY_BASE) == (key & PKEY_BASE)) {
        list[place - 1] |= key;
        return length;
    }
    memmove(list + place + 1, list + place, (length - place) * sizeof *list);
    list[place] = key;
    return length + 1;
}

void membership_set(struct membership *membership, uint32_t port, const uint16_t *table,
                    uint32_t count)
{
    uint32_t start = membership->keys.count;
    ARRAY_RESERVE(membership->keys, start + count + 1);
    uint16_t *list = membership->keys.at + start;
    uint32_t length = 0;
    for (uint32_t i = 0; i < count; i++)
        if (table[i] & PKEY_BASE)
            length = insert_key(list, length, table[i]);
    list[length++] = 0;

    uint64_t hash = 0;
    for (uint32_t i = 0; i < length; i++)
        hash = hash64(hash + list[i]) | 1;
    uint32_t twin = guid_map_get(&membership->list_by_hash, hash);
    if (twin == NONE || memcmp(membership->keys.at + twin, list, length * sizeof *list) != 0) {
        guid_map_put(&membership->list_by_hash, hash, start);
        membership->keys.count += length;
        twin = start;
    }
    membership->list_of_port.at[port] = twin;
}

void membership_free(struct membership *membership)
{
    ARRAY_FREE(membership->list_of_port);
    ARRAY_FREE(membership->keys);
    guid_map_free(&membership->list_by_hash);
}
