#pragma once

#include "route/turns.h"

/* Appends the end ports that no link that carries routes connects with the end port `from`; with
 * NONE, with the part that has the most end ports. Adapter ports with no cable are left out. */
void reach_find_cut_off(const struct fabric *fabric, uint32_t from, struct port_indices *cut_off);
