/* The fabric as it is remembered: the latest scan, with the links and nodes that have gone from it,
 * and what each port has done lately. */
#pragma once

#include "base/clock.h"
#include "health/checks.h"
#include "scan/rates.h"

enum { HISTORY_ROUNDS = 60, EVENTS_KEPT = 300 };

enum link_condition {
    LINK_UP,
    LINK_INACTIVE, /* trained, but no manager has made it Active */
    LINK_DOWN,
    LINK_UNKNOWN, /* neither end can be reached */
};

enum node_condition { NODE_ANSWERS, NODE_SILENT, NODE_GONE };

/* Of a port that has a link, or had one. */
struct port_record {
    struct sample last; /* the latest that was read, however long ago */
    struct rates rates;
    struct link_rate best;
    uint8_t reading;   /* the sample_state of the latest round */
    uint8_t condition; /* enum link_condition */
    uint32_t flaps;    /* since it was last quiet */
    uint64_t flapped_at;
    uint64_t linked_at;
    uint64_t erred_at;
    struct finding errors; /* the latest about rising errors; no text once it is quiet */
    uint16_t history[HISTORY_ROUNDS][RATE_COUNT];
};

struct fabric_event {
    uint64_t serial;
    double time;
    const char *severity;
    uint64_t guid;
    uint8_t port;
    char *text;
};

struct atlas_options {
    uint64_t quiet;  /* how long a finding outlasts the last flap or error */
    uint64_t forget; /* how long a link that is down is remembered */
    const char *source;
    bool is_simulated;
};

struct atlas {
    struct atlas_options options;
    struct fabric fabric;   /* the scan's nodes, by its indices, and then those that are gone */
    uint32_t scanned_ports; /* how many of the ports are the scan's */
    struct port_record **records; /* by port; NULL where there never was a link */
    uint8_t *conditions;          /* by node */
    uint16_t *levels;             /* by switch */
    uint64_t topology;            /* changes whenever a map would */

    struct findings findings; /* sorted */
    uint32_t *first_finding;  /* by port */
    uint32_t *next_finding;   /* of the same port */

    uint64_t round; /* from 1 */
    uint64_t now;
    double times[HISTORY_ROUNDS]; /* since 1970, by round */
    struct fabric_event events[EVENTS_KEPT];
    uint64_t event_count;
};

void atlas_init(struct atlas *atlas, struct atlas_options options);
void atlas_free(struct atlas *atlas);

/* A round is these three in turn. The samples and the findings go by the scan's indices. The second
 * adds what the counters and the past tell to `findings`, unless that is NULL, and the third takes
 * the findings over. */
void atlas_follow(struct atlas *atlas, const struct scan *scan, uint64_t now, double time);
void atlas_take_samples(struct atlas *atlas, const struct sample *samples,
                        struct findings *findings);
void atlas_take_findings(struct atlas *atlas, struct findings *findings);

/* The atlas's node for one of another fabric, or NULL. */
const struct node *atlas_find_twin(const struct atlas *atlas, const struct node *node);

/* To three digits. `round` is one of the last HISTORY_ROUNDS. */
float record_past_rate(const struct port_record *record, uint64_t round, enum rate rate);

__attribute__((format(printf, 4, 5))) void atlas_add_event(struct atlas *atlas,
                                                           const char *severity,
                                                           const struct port *port,
                                                           const char *format, ...);

static inline struct port_record *atlas_record(const struct atlas *atlas, const struct port *port)
{
    return atlas->records[port_index(&atlas->fabric, port)];
}

static inline double atlas_time(const struct atlas *atlas)
{
    return atlas->times[atlas->round % HISTORY_ROUNDS];
}

static inline uint64_t atlas_oldest_event(const struct atlas *atlas)
{
    return atlas->event_count > EVENTS_KEPT ? atlas->event_count - EVENTS_KEPT : 0;
}

/* Of a link's two ends, the one that speaks for it: a switch before a host. */
static inline bool port_leads_link(const struct fabric *fabric, const struct port *port)
{
    const struct port *peer = port_peer(fabric, port);
    if (!peer)
        return false;
    bool is_switch = node_is_switch(port_node(fabric, port));
    return is_switch == node_is_switch(port_node(fabric, peer)) ? port < peer : is_switch;
}

static inline const char *node_type_word(const struct node *node)
{
    return node_is_switch(node)        ? "switch"
           : node->type == NODE_ROUTER ? "router"
           : node_is_aggregator(node)  ? "aggregator"
                                       : "adapter";
}

static inline double wall_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
