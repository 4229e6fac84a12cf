/* Tells the user when a fabric falls into parts that cannot reach each other. */
#pragma once

#include "fabric/load.h"

void subnets_note(const struct fabric *fabric, const char *source, const struct load_notes *notes);
