/* Where in a port's table each P_Key goes. Queue pairs hold indexes, so a key stays where it is. */
#pragma once

#include "policy/partitions.h"

struct pkey_table_plan {
    uint16_t at[MOST_PKEYS];
    uint32_t count;
    uint32_t left_out; /* keys for which there is no room */
};

/* The table that holds the wish and differs least from `held`. Only index 0 makes a key move: it
 * goes to the key that `indx0` asks for, and is never left empty while the default key is wished.
 */
void pkey_table_place(struct key_list held, const struct pkey_wish *wish, uint32_t room,
                      struct pkey_table_plan *plan);

/* Makes the wish for just the keys of a table. */
void pkey_wish_of(struct key_list table, struct pkey_wish *wish);

/* Whether the table makes its port a full member of the default partition, and of nothing else. */
bool pkey_table_is_open(struct key_list table);
