#include "sm/traps.h"

#define PERIOD (2 * SECOND)

/* In a period. A switch whose hosts all boot at once sends more, and then waits for its end. */
enum { TRAPS_HEEDED = 10, TRAPS_OF_A_STORM = 300 };

bool trap_senders_add(struct trap_senders *senders, uint16_t lid, uint64_t now)
{
    if (!senders->recent.count)
        senders->period_end = now + PERIOD;
    uint32_t index = guid_map_get(&senders->by_lid, lid);
    if (index == NONE) {
        guid_map_put(&senders->by_lid, lid, index = senders->recent.count);
        ARRAY_PUSH(senders->recent, (struct trap_sender){.lid = lid});
    }
    struct trap_sender *sender = &senders->recent.at[index];
    sender->is_owed = ++sender->count > TRAPS_HEEDED;
    if (!sender->is_owed)
        ARRAY_PUSH(senders->lids, lid);
    return sender->count == TRAPS_OF_A_STORM;
}

uint64_t trap_senders_run(struct trap_senders *senders, uint64_t now)
{
    if (!senders->recent.count)
        return NEVER;
    if (now < senders->period_end)
        return senders->period_end;
    FOR_EACH (sender, senders->recent)
        if (sender->is_owed)
            ARRAY_PUSH(senders->lids, sender->lid);
    senders->recent.count = 0;
    guid_map_free(&senders->by_lid);
    return NEVER;
}

void trap_senders_free(struct trap_senders *senders)
{
    ARRAY_FREE(senders->lids);
    ARRAY_FREE(senders->recent);
    guid_map_free(&senders->by_lid);
}
