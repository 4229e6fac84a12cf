#include "fabric/name_map.h"

#include <string.h>

#include "base/text_file.h"
#include "fabric/build.h"
#include "fabric/cursor.h"

enum { MAX_NAME_LENGTH = 255, GUID_DIGITS = 16 };

/* The stock readers take C's notation, so a GUID without "0x" would be decimal or octal there. */
static bool take_guid(const char **cursor, uint64_t *guid)
{
    const char *start = skip_blanks(*cursor);
    size_t digits = strspn(start, "0123456789");
    bool is_decimal = *start != '0' && digits && digits != GUID_DIGITS && is_blank(start[digits]);
    if (!is_decimal)
        return take_hex(cursor, guid);
    *guid = strtoull(start, NULL, 10);
    *cursor = start + digits;
    return true;
}

static bool take_name(const char *at, struct span *name)
{
    bool quoted = take_char(&at, '"');
    at = quoted ? at : skip_blanks(at);
    *name = (struct span){at, strcspn(at, quoted ? "\"" : "#")};
    while (!quoted && name->length && is_blank(at[name->length - 1]))
        name->length--;
    return name->length && (!quoted || at[name->length] == '"');
}

static bool read_line(struct name_map *map, const struct text_file *file, const char *at,
                      struct error *error)
{
    uint64_t guid;
    struct span name;
    if (at_end(at) || take_char(&at, '#'))
        return true;
    if (!take_guid(&at, &guid) || !guid || !(is_blank(*at) || *at == '"') || !take_name(at, &name))
        return FAIL_AT_LINE(file, error,
                            "expected a GUID and a name, as in: 0x0002c90400001230 \"leaf03\"");
    if (name.length > MAX_NAME_LENGTH)
        return FAIL_AT_LINE(file, error, "a name is at most %d bytes long", MAX_NAME_LENGTH);
    /* As in the stock readers, the first entry for a GUID holds. */
    if (!name_map_get(map, guid)) {
        guid_map_put(&map->by_guid, guid, map->names.count);
        ARRAY_PUSH(map->names, alloc_printf("%.*s", (int)name.length, name.text));
    }
    return true;
}

bool name_map_read(struct name_map *map, const char *path, struct error *error)
{
    *map = (struct name_map){0};
    struct text_file file;
    if (!text_file_open(&file, path, error))
        return false;
    bool valid = true;
    for (const char *line; valid && (line = text_file_next_line(&file));)
        valid = read_line(map, &file, line, error);
    text_file_close(&file);
    if (!valid)
        name_map_free(map);
    return valid;
}

const char *name_map_get(const struct name_map *map, uint64_t node_guid)
{
    uint32_t index = node_guid ? guid_map_get(&map->by_guid, node_guid) : NONE;
    return index == NONE ? NULL : map->names.at[index];
}

void name_map_apply(const struct name_map *map, struct fabric *fabric)
{
    FOR_EACH (node, fabric->nodes)
        node->mapped_name = name_map_get(map, node_guid(node));
}

void name_map_free(struct name_map *map)
{
    FOR_EACH (name, map->names)
        free(*name);
    ARRAY_FREE(map->names);
    guid_map_free(&map->by_guid);
}
