#include "policy/key_lists.h"

#include "base/random.h"

uint32_t key_lists_add(struct key_lists *lists, struct key_list list)
{
    while (list.count && !list.at[list.count - 1])
        list.count--;
    size_t size = list.count * sizeof *list.at;
    /* Lists whose hashes collide go under the hashes that follow. */
    for (uint64_t hash = hash_text((const char *)list.at, size);; hash += 2) {
        uint32_t name = guid_map_get(&lists->by_hash, hash);
        if (name == NONE) {
            ARRAY_PUSH(lists->words, (uint16_t)list.count);
            name = lists->words.count;
            for (uint32_t i = 0; i <= list.count; i++)
                ARRAY_PUSH(lists->words, key_list_at(list, i));
            guid_map_put(&lists->by_hash, hash, name);
            return name;
        }
        struct key_list known = key_lists_get(lists, name);
        if (known.count == list.count && (!size || memcmp(known.at, list.at, size) == 0))
            return name;
    }
}

void key_lists_free(struct key_lists *lists)
{
    ARRAY_FREE(lists->words);
    guid_map_free(&lists->by_hash);
}
