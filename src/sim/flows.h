/* The traffic that is running, as the rest of the simulator sees it. */
#pragma once

#include "sim/state.h"

/* Works out what the flows do on the fabric as it now is, and sets the counters' rates to match. */
struct sim_flow_totals flows_measure(struct sim *sim);

/* A table or a setting has changed. The flows follow it shortly, along with any that come next. */
void traffic_disturb(struct sim *sim);

/* A link has come or gone. The flows feel it before any manager can. */
void traffic_disturb_now(struct sim *sim);
