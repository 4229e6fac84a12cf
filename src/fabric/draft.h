/* A fabric while it is being read from a file: what the readers of both formats share.
 *
 * Files name each link from both ends, and often before the far node appears. So a reader only
 * files a claim for each end, and the claims are matched once everything is read. That match is
 * also what gives away a file that was cut off. */
#pragma once

#include "base/text_file.h"
#include "fabric/build.h"

struct place {
    const char *path;
    unsigned line;
};

/* "This port leads to that port of that node." */
struct claim {
    uint64_t far_key;     /* in fabric.node_by_label */
    const char *far_name; /* for messages; ends at a quote or a zero */
    const char *path;
    unsigned line;
    uint32_t port;
    uint8_t far_number;
};

struct draft {
    struct fabric *fabric;
    const struct load_notes *notes;
    ARRAY(struct claim) claims;
};

/* Zeros stand for what the file does not say. */
struct rate {
    uint8_t width;
    uint8_t speed;
};

#define FAIL_AT(place, error, ...)               \
    (error_set(error, ERROR_INPUT, __VA_ARGS__), \
     error_prefix(error, "%s:%u", (place).path, (place).line), false)

/* These fail with the cause alone: the caller adds the place. */
bool draft_check_port_number(uint32_t number, struct error *error);
bool draft_add_node(struct draft *draft, const struct node_spec *spec, uint64_t key,
                    struct error *error);
bool draft_set_lid(struct port *port, uint32_t lid, uint32_t lmc, struct error *error);

void draft_claim(struct draft *draft, struct place place, const struct port *port, uint64_t far_key,
                 const char *far_name, uint32_t far_number);

/* "4xEDR" or "4x EDR", or the question marks that ibnetdiscover prints for either part. */
bool take_rate(const char **cursor, struct rate *rate);

/* Matches the claims, and fills in what the file left out. */
bool draft_finish(struct draft *draft, struct error *error);
