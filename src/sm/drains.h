/* The links and switches that an operator has taken out of the routes. */
#pragma once

#include "fabric/names.h"
#include "sm/state_file.h"

/* A link, by the switch at either end. Port 0 stands for the whole switch. */
struct link_end {
    uint64_t guid;
    uint8_t number;
};

/* All zeros is none. */
struct drains {
    ARRAY(struct link_end) list;
    struct guid_map keys;
    bool unsaved;
};

static inline struct link_end link_end_of(const struct fabric *fabric, const struct port *port)
{
    return (struct link_end){node_guid(port_node(fabric, port)), port->number};
}

uint64_t link_end_key(struct link_end end);

/* NULL if the fabric does not have it now. */
struct port *link_end_find(const struct fabric *fabric, struct link_end end);

struct name drained_name(const struct fabric *fabric, struct link_end end);

/* Both return false if they change nothing. */
bool drains_add(struct drains *drains, struct link_end end);
bool drains_remove(struct drains *drains, struct link_end end);

/* True if the port's link is drained, from either end or with either switch. */
bool drains_cover(const struct drains *drains, const struct fabric *fabric,
                  const struct port *port);

bool drains_read(struct drains *drains, struct text_file *file, struct error *error);
void drains_format(const struct drains *drains, struct buffer *text);
void drains_free(struct drains *drains);
