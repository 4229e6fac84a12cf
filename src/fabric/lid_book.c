#include "fabric/lids.h"

const struct lid_entry *lid_book_find(const struct lid_book *book, uint64_t guid)
{
    uint32_t index = guid_map_get(&book->by_guid, guid);
    return index == NONE ? NULL : &book->entries.at[index];
}

static void remove_entry(struct lid_book *book, uint32_t index)
{
    struct lid_entry gone = book->entries.at[index];
    struct lid_entry last = book->entries.at[--book->entries.count];
    book->entries.at[index] = last;
    guid_map_put(&book->by_guid, last.guid, index);
    guid_map_remove(&book->by_guid, gone.guid);
}

void lid_book_put(struct lid_book *book, struct lid_entry entry)
{
    uint32_t index = guid_map_get(&book->by_guid, entry.guid);
    const struct lid_entry *old = index == NONE ? NULL : &book->entries.at[index];
    if (old ? old->lid == entry.lid && old->lmc == entry.lmc : !entry.lid)
        return;
    book->unsaved = true;
    if (old)
        remove_entry(book, index);
    if (entry.lid) {
        guid_map_put(&book->by_guid, entry.guid, book->entries.count);
        ARRAY_PUSH(book->entries, entry);
    }
}

void lid_book_free(struct lid_book *book)
{
    ARRAY_FREE(book->entries);
    guid_map_free(&book->by_guid);
}
