/* Keeps the ledger in step with the snapshot and the clock. */
#pragma once

#include "sa/state.h"

/* After a new view has been put in place. `before` is empty if the administrator was silent. */
void upkeep_after_publishing(struct sa *sa, const struct view *before);

/* Lets go of what has expired, and tries again what could not be written. */
void upkeep_tidy(struct sa *sa);
