#include "sm/tenants.h"

#include <inttypes.h>

#include "base/line.h"
#include "base/number.h"
#include "policy/pkey_table.h"

enum { FORMAT_VERSION = 1 };

struct key_list tenant_book_find(const struct tenant_book *book, uint64_t guid)
{
    uint32_t index = guid_map_get(&book->by_guid, guid);
    return key_lists_get(&book->tables, index == NONE ? 0 : book->ports.at[index].table);
}

void tenant_book_put(struct tenant_book *book, uint64_t guid, struct key_list table)
{
    uint32_t index = guid_map_get(&book->by_guid, guid);
    if (index == NONE) {
        index = book->ports.count;
        guid_map_put(&book->by_guid, guid, index);
        ARRAY_PUSH(book->ports, (struct tenant_port){.guid = guid});
    }
    uint32_t name = key_lists_add(&book->tables, table);
    book->unsaved |= book->ports.at[index].table != name;
    book->ports.at[index].table = name;
    book->has_tenants |= !pkey_table_is_open(table);
}

void tenant_book_hold(struct tenant_book *book, bool is_held)
{
    book->unsaved |= book->is_held != is_held;
    book->is_held = is_held;
}

void tenant_book_free(struct tenant_book *book)
{
    ARRAY_FREE(book->ports);
    guid_map_free(&book->by_guid);
    key_lists_free(&book->tables);
    *book = (struct tenant_book){0};
}

static bool read_line(void *context, const struct text_file *file, const struct state_words *words,
                      struct error *error)
{
    struct tenant_book *book = context;
    if (state_is_setting(words, "digest", &book->digest))
        return true;
    if (words->count == 1 && strcmp(words->at[0], "held") == 0)
        return book->is_held = true;
    uint64_t guid;
    uint16_t table[MOST_PKEYS];
    uint32_t count = 0;
    bool whole = words->count <= 2 && number_parse(words->at[0], &guid) && guid;
    char *rest = words->count == 2 ? words->at[1] : NULL;
    for (const char *word; whole && (word = line_word(&rest, ":"));) {
        uint64_t key;
        whole = count < MOST_PKEYS && number_parse(word, &key) && key <= UINT16_MAX;
        if (whole)
            table[count++] = (uint16_t)key;
    }
    if (!whole)
        return FAIL_AT_LINE(file, error, "expected a port GUID and its P_Keys");
    tenant_book_put(book, guid, (struct key_list){table, count});
    return true;
}

bool tenant_book_read(struct tenant_book *book, struct text_file *file, struct error *error)
{
    return state_file_read(file, "pkeys", FORMAT_VERSION, read_line, book, error);
}

void tenant_book_format(const struct tenant_book *book, struct buffer *text)
{
    state_file_begin(text, "pkeys", FORMAT_VERSION);
    buffer_printf(text, "digest 0x%016" PRIx64 "\n", book->digest);
    if (book->is_held)
        buffer_add_string(text, "held\n");
    FOR_EACH (port, book->ports) {
        struct key_list table = key_lists_get(&book->tables, port->table);
        buffer_printf(text, "0x%016" PRIx64, port->guid);
        for (uint32_t i = 0; i < table.count; i++)
            buffer_printf(text, "%c%#x", i ? ':' : ' ', table.at[i]);
        buffer_add_char(text, '\n');
    }
    state_file_end(text);
}
