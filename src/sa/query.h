/* One request being answered, and what each kind of record must provide for that.
 *
 * A search visits numbered subjects, such as ports or groups, and each offers its records. It can
 * stop between any two subjects, so no table holds up the other askers or the manager. */
#pragma once

#include "sa/state.h"
#include "wire/match.h"

/* One end of the paths asked for. */
struct path_end {
    const struct end *end;
    uint64_t guid;
    uint16_t lid; /* 0 for each of its LIDs */
};

struct path_search {
    struct path_record wanted;
    uint32_t per_pair;
    uint32_t sources, destinations;
    bool any_source, any_destination;
    struct path_end named[MOST_MULTIPATH_GIDS]; /* the sources, then the destinations */
};

struct query {
    struct sa *sa;
    const struct view *view;
    const struct record_kind *kind;
    const struct waiting *request;
    const void *record; /* the request's */
    uint64_t mask;
    unsigned method;
    const struct end *asker;
    bool trusted;    /* sees keys and members */
    bool privileged; /* may act for other ports */

    uint32_t next, end; /* the subjects still to visit */
    uint32_t enough;    /* records, after which the search ends */
    uint32_t count;
    uint32_t work;
    uint16_t status;
    bool unrepeatable; /* carrying it out twice would not give the same reply */
    size_t paid_for;
    struct buffer reply;
    ARRAY(struct errand) missing; /* readings without which the reply would be incomplete */

    struct wire_match match;
    union {
        struct wire_match content; /* of a record that has to be read first */
        struct path_search paths;
        uint8_t key_digest[SERVICE_KEY_SIZE];
    };
};

/* The functions that return a number return a status. A method without a function is refused. */
struct record_kind {
    uint16_t attribute;
    const struct wire_layout *layout;
    unsigned (*begin)(struct query *query); /* Get and GetTable: chooses subjects and the match */
    void (*visit)(struct query *query, uint32_t subject);
    unsigned (*set)(struct query *query);
    unsigned (*delete)(struct query *query);
};

extern const struct record_kind class_port_info_kind, node_kind, port_info_kind, switch_info_kind,
    link_kind, sm_info_kind, linear_table_kind, multicast_table_kind, port_info_extended_kind,
    pkey_table_kind, sl_to_vl_kind, vl_arbitration_kind, guid_info_kind, path_kind, multipath_kind,
    member_kind, service_kind, inform_info_kind, inform_info_record_kind;

static inline bool query_has(const struct query *query, uint64_t components)
{
    return (query->mask & components) == components;
}

/* Has query_offer match by the request's mask, but for the components that the caller sees to. */
void query_match_except(struct query *query, uint64_t components);

/* For a record that starts with a LID: the subjects are the view's ends, or the one with that LID.
 * The second is the whole of `begin` for most of them. */
void query_choose_ends(struct query *query);
unsigned query_begin_by_lid(struct query *query);

/* The subject as an end, if the asker may know of it; else NULL. */
const struct end *query_visible_end(const struct query *query, uint32_t subject);

void query_add(struct query *query, const void *record);
/* Adds the record if it matches. */
void query_offer(struct query *query, const void *record);
