/* Judges the forwarding tables that the switches really hold, whoever wrote them.
 *
 * The prover demands every route between switches too, and knows no ports that are down. Other
 * managers rightly fall short of that, so here hosts' traffic is told from the switches' own. */
#pragma once

#include "health/findings.h"
#include "route/turns.h"
#include "scan/scan.h"

/* Returns how many pairs of a switch and a LID it followed. `unread` marks, by switch index, the
 * tables that are unknown. If hosts' traffic would have a credit loop on one lane, `loop` gets it,
 * and the caller judges whether lanes break it. */
uint64_t check_routes(struct findings *findings, const struct scan *scan,
                      const struct tables *tables, const bool *unread, struct port_indices *loop);

/* Names the links of a loop, given as the ports that it leaves by. `remark` ends the text. */
void report_loop(struct findings *findings, enum finding_kind kind, const struct fabric *fabric,
                 const struct port_indices *loop, const char *remark);
