/* GUIDInfoRecord: the further GUIDs that a port gives its virtual functions. */
#pragma once

#include "sa/state.h"

/* Sends the blocks of the port's GUID table that have changed, if the port is there. */
void aliases_write(struct sa *sa, struct client *client);
void aliases_written(struct sa *sa, const struct errand *errand, const void *data);
/* For a port that may have lost its table. */
void aliases_mark_unwritten(struct client *client);
