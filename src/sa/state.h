/* The administrator's parts, for the files of this folder. */
#pragma once

#include "sa/intake.h"
#include "sa/ledger.h"
#include "sa/view.h"
#include "transport/engine.h"

enum { WELL_KNOWN_SA_KEY = 1 };

/* Something to report, and the P_Keys of what it is about. */
struct event {
    struct sa_notice notice;
    uint16_t *keys; /* ended by 0 */
};

/* Each event is kept once, and every subscriber works through them at its own pace. */
struct reports {
    ARRAY(struct event) events;
    uint64_t first_event;      /* the serial number of the first of those */
    uint64_t interest;         /* a bit for each trap number modulo 64 that someone asked for */
    uint32_t next_client;      /* in a round over all clients */
    uint32_t clients_to_visit; /* before that round is over */
    uint32_t in_flight;
};

enum reading_state { READING_AWAITED, READING_TAKEN, READING_FAILED };

struct reading {
    uint8_t state;
    uint8_t data[SMP_DATA_SIZE];
};

/* Attributes that no sweep keeps, read from the devices when someone asks for them. */
struct readings {
    ARRAY(struct reading) list;
    struct guid_map by_key;
    uint32_t awaited;
};

struct sa {
    struct mad_port *port;
    const struct sa_ops *ops;
    void *context;
    uint64_t now;
    uint64_t next_tidying;

    struct view view;
    struct guid_map restarted; /* its ports whose link has been down since */
    struct ledger ledger;
    struct intake intake;
    struct query *spare_query;
    uint64_t paid_until; /* of the allowance for large tables that all ports share */
    struct readings readings;
    struct reports reports;
    struct engine *engine; /* its own, so that a deaf subscriber takes nothing from a sweep */
    uint32_t last_assigned_group;

    uint64_t takeover_ends; /* when groups that nobody has joined again are let go; or 0 */
    uint64_t loaded_until;  /* what sa_load gave is better than what can be learnt */
    bool is_learning;
    struct sa_counts counts;
};

static inline bool sa_is_published(const struct sa *sa)
{
    return sa->view.fabric != NULL;
}

/* The port that has this GUID as its own or as an alias, or NULL. */
static inline const struct end *sa_end_with(const struct sa *sa, uint64_t guid)
{
    const struct end *end = view_end_of(&sa->view, guid);
    const struct client *owner = end ? NULL : ledger_alias_owner(&sa->ledger, guid);
    return owner ? view_end_of(&sa->view, owner->guid) : end;
}
