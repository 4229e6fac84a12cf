/* A plan that outlives the snapshot it was made from. route_fabric makes one when given none.
 *
 * It knows switches by GUID and hosts by the switch port that they hang on, and holds no LID. */
#pragma once

#include "base/buffer.h"
#include "route/route.h"

/* Adds a text from which baseline_load makes the same baseline again. */
void baseline_save(const struct baseline *baseline, struct buffer *text);

/* Takes as long as a fresh plan. NULL if the text is damaged or of another format. */
struct baseline *baseline_load(const char *text, size_t length, struct error *error);

/* NULL is fine. */
void baseline_free(struct baseline *baseline);
