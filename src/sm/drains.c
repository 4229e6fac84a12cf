#include "sm/drains.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "base/random.h"

enum { FORMAT_VERSION = 1 };

uint64_t link_end_key(struct link_end end)
{
    return hash64(hash64(end.guid) + end.number) | 1;
}

struct port *link_end_find(const struct fabric *fabric, struct link_end end)
{
    uint32_t index = guid_map_get(&fabric->node_by_guid, end.guid);
    if (index == NONE || end.number > fabric->nodes.at[index].port_count)
        return NULL;
    return node_port(fabric, &fabric->nodes.at[index], end.number);
}

struct name drained_name(const struct fabric *fabric, struct link_end end)
{
    const struct port *port = link_end_find(fabric, end);
    if (port)
        return end.number ? link_name(fabric, port) : node_name(port_node(fabric, port));
    struct name name;
    snprintf(name.text, sizeof name.text, "0x%016" PRIx64 ":%u, which is not in the fabric",
             end.guid, end.number);
    return name;
}

static bool has(const struct drains *drains, struct link_end end)
{
    return guid_map_get(&drains->keys, link_end_key(end)) != NONE;
}

bool drains_add(struct drains *drains, struct link_end end)
{
    if (has(drains, end))
        return false;
    guid_map_put(&drains->keys, link_end_key(end), 0);
    ARRAY_PUSH(drains->list, end);
    return drains->unsaved = true;
}

bool drains_remove(struct drains *drains, struct link_end end)
{
    if (!has(drains, end))
        return false;
    guid_map_remove(&drains->keys, link_end_key(end));
    uint32_t kept = 0;
    FOR_EACH (other, drains->list)
        if (has(drains, *other))
            drains->list.at[kept++] = *other;
    drains->list.count = kept;
    return drains->unsaved = true;
}

static bool covers_end(const struct drains *drains, struct link_end end)
{
    return has(drains, end) || has(drains, (struct link_end){end.guid, 0});
}

bool drains_cover(const struct drains *drains, const struct fabric *fabric, const struct port *port)
{
    return drains->list.count && port->peer != NONE &&
           (covers_end(drains, link_end_of(fabric, port)) ||
            covers_end(drains, link_end_of(fabric, port_peer(fabric, port))));
}

static bool read_line(void *drains, const struct text_file *file, const struct state_words *words,
                      struct error *error)
{
    uint64_t guid;
    uint64_t number;
    if (words->count != 2 || !number_parse(words->at[0], &guid) || !guid ||
        !number_parse(words->at[1], &number) || number > MAX_PORTS)
        return FAIL_AT_LINE(file, error, "expected a switch's GUID and a port number");
    drains_add(drains, (struct link_end){guid, (uint8_t)number});
    return true;
}

bool drains_read(struct drains *drains, struct text_file *file, struct error *error)
{
    return state_file_read(file, "drains", FORMAT_VERSION, read_line, drains, error);
}

void drains_format(const struct drains *drains, struct buffer *text)
{
    state_file_begin(text, "drains", FORMAT_VERSION);
    FOR_EACH (end, drains->list)
        buffer_printf(text, "0x%016" PRIx64 " %u\n", end->guid, end->number);
    state_file_end(text);
}

void drains_free(struct drains *drains)
{
    ARRAY_FREE(drains->list);
    guid_map_free(&drains->keys);
}
