#include "policy/membership.h"

void membership_init(struct membership *membership, uint32_t port_count)
{
    *membership = (struct membership){.list_of_port = NEW_ARRAY(uint32_t, port_count)};
    uint32_t empty = key_lists_add(&membership->lists, (struct key_list){0});
    for (uint32_t port = 0; port < port_count; port++)
        membership->list_of_port[port] = empty;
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
    uint16_t list[MOST_PKEYS];
    uint32_t length = 0;
    for (uint32_t i = 0; i < count && length < MOST_PKEYS; i++)
        if (table[i] & PKEY_BASE)
            length = insert_key(list, length, table[i]);
    membership->list_of_port[port] =
        key_lists_add(&membership->lists, (struct key_list){list, length});
}

void membership_free(struct membership *membership)
{
    free(membership->list_of_port);
    membership->list_of_port = NULL;
    key_lists_free(&membership->lists);
}
