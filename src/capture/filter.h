/* Chooses packets by FIELD=VALUE and FIELD!=VALUE, in the names and forms that they are shown in.
 * A packet must fit every field named, and any of the values given for one. */
#pragma once

#include "capture/explain.h"

enum { MOST_CONDITIONS = 256 };

struct filter;

/* With no conditions, it takes every packet. */
struct filter *filter_create(char *const *conditions, size_t count, struct error *error);
void filter_destroy(struct filter *filter);

bool filter_takes(const struct filter *filter, const struct packet *packet);
