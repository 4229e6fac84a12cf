#include "wire/notice.h"

#include <stdbool.h>

#include "base/alloc.h"

static const struct {
    uint16_t first;
    uint16_t last;
    const struct wire_layout *details;
} traps[] = {
    {TRAP_BAD_CC_KEY, TRAP_BAD_CC_KEY, &trap_cc_key_layout},
    {TRAP_GID_IN_SERVICE, TRAP_GROUP_DELETED, &trap_gid_layout},
    {TRAP_LINK_CHANGE, TRAP_LINK_CHANGE, &trap_link_change_layout},
    {TRAP_LINK_INTEGRITY, TRAP_FLOW_CONTROL_WATCHDOG, &trap_threshold_layout},
    {TRAP_LOCAL_CHANGE, TRAP_LOCAL_CHANGE, &trap_local_change_layout},
    {TRAP_SYSTEM_GUID_CHANGE, TRAP_SYSTEM_GUID_CHANGE, &trap_system_guid_layout},
    {TRAP_BAD_M_KEY, TRAP_BAD_M_KEY, &trap_m_key_layout},
    {TRAP_BAD_P_KEY, TRAP_BAD_Q_KEY, &trap_packet_key_layout},
    {TRAP_SWITCH_BAD_P_KEY, TRAP_SWITCH_BAD_P_KEY, &trap_switch_p_key_layout},
};

static const struct wire_layout *unknown_details(const struct notice *notice)
{
    return notice_type(notice) == NOTICE_SECURITY ? &trap_secret_layout : &trap_unknown_layout;
}

const struct wire_layout *notice_details_layout(const void *notice)
{
    unsigned number = notice_trap_number(notice);
    for (size_t i = 0; i < COUNT_OF(traps); i++)
        if (notice_is_generic(notice) && number >= traps[i].first && number <= traps[i].last)
            return traps[i].details;
    return unknown_details(notice);
}

const struct wire_layout *board_notice_details_layout(const void *notice)
{
    bool bad_key = notice_is_generic(notice) && notice_trap_number(notice) == TRAP_BAD_B_KEY;
    return bad_key ? &trap_b_key_layout : unknown_details(notice);
}
