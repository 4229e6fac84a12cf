/* Where the time in a capture went: counts and latency by subject and by node, and what failed. */
#pragma once

#include "base/out.h"
#include "capture/pairing.h"
#include "capture/roster.h"
#include "capture/show.h"

/* Further subjects are counted together, as the first, and further refusals only in the totals. */
enum { MOST_SUBJECTS = 1024, MOST_REFUSALS = 1024, MOST_LISTED = 2000 };

struct subject {
    char name[SUBJECT_SIZE];
    struct tally tally;
};

/* One status, as the answer to one subject. */
struct refusal {
    uint8_t mgmt_class;
    uint16_t status;
    uint64_t count;
    struct question first;
};

struct summary {
    unsigned listed; /* the length of the lists of nodes and requests */
    uint64_t packets;
    uint64_t first_time;
    uint64_t last_time;
    uint64_t malformed;
    uint64_t bad_crcs;
    uint64_t dropped;
    uint64_t stray_replies;
    struct tally total;

    struct pairing *pairing;
    struct roster roster;
    ARRAY(struct subject) subjects;
    struct guid_map subject_by_key;
    ARRAY(struct refusal) refusals;
    struct guid_map refusal_by_key;
    ARRAY(struct question) unanswered;
};

struct summary *summary_create(unsigned listed);
void summary_destroy(struct summary *summary);

/* A packet that is not `chosen` still names nodes, and answers a request that was. */
void summary_add(struct summary *summary, const struct packet *packet, bool chosen);

/* Ends the capture, and writes one object. */
void summary_report(struct summary *summary, struct out *out);
