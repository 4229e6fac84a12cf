/* Reads a cabling plan in CSV. */
#pragma once

#include "base/text_file.h"
#include "fabric/cable_plan.h"

/* On failure the plan may hold part of the file. */
bool cable_table_read(struct cable_plan *plan, struct text_file *file, struct error *error);
