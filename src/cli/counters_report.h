/* How `counters` shows what it has read. */
#pragma once

#include "base/out.h"
#include "scan/counters.h"

struct counters_view {
    const struct counters *counters;
    const struct sample *earlier; /* by port, for rates; or NULL */
    bool for_programs;
    bool errors_only;
    bool shows_unused; /* ports with no link, even if they have counted no error */
};

/* These write members into an open object. */
void counters_out_ports(struct out *out, const struct counters_view *view);
void counters_out_port(struct out *out, const struct counters_view *view, uint32_t port);
/* The busiest and the sickest ports, `most` of them in all. */
void counters_out_top(struct out *out, const struct counters_view *view, uint32_t most);

/* Lists the nodes that were not read. Returns how many ports that concerns. */
uint32_t counters_out_unread(struct out *out, const struct counters_view *view, uint32_t most);

/* As in "1.25 TB", after the sign. */
void out_amount(struct out *out, const char *key, const char *sign, double amount,
                const char *unit);
/* As in "symbol_errors=12 link_downed>=255"; with `earlier`, by how much they have risen. */
void out_errors(struct out *out, const char *key, const struct sample *earlier,
                const struct sample *sample);
