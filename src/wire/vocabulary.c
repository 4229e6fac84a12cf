#include "wire/vocabulary.h"

#include "wire/link.h"
#include "wire/notice.h"
#include "wire/packet.h"

/* clang-format off */
#define WORDS(...) .words = (const struct word[]){__VA_ARGS__, {0, NULL}}

/* The operations that the services share. */
#define WRITES(S)                                                                             \
    {SERVICE_##S + 0, #S "_SEND_FIRST"}, {SERVICE_##S + 1, #S "_SEND_MIDDLE"},                \
    {SERVICE_##S + 2, #S "_SEND_LAST"}, {SERVICE_##S + 3, #S "_SEND_LAST_IMMEDIATE"},         \
    {SERVICE_##S + 4, #S "_SEND_ONLY"}, {SERVICE_##S + 5, #S "_SEND_ONLY_IMMEDIATE"},         \
    {SERVICE_##S + 6, #S "_WRITE_FIRST"}, {SERVICE_##S + 7, #S "_WRITE_MIDDLE"},              \
    {SERVICE_##S + 8, #S "_WRITE_LAST"}, {SERVICE_##S + 9, #S "_WRITE_LAST_IMMEDIATE"},       \
    {SERVICE_##S + 10, #S "_WRITE_ONLY"}, {SERVICE_##S + 11, #S "_WRITE_ONLY_IMMEDIATE"}
#define RELIABLE(S)                                                                           \
    WRITES(S),                                                                                \
    {SERVICE_##S + 12, #S "_READ_REQUEST"}, {SERVICE_##S + 13, #S "_READ_RESPONSE_FIRST"},    \
    {SERVICE_##S + 14, #S "_READ_RESPONSE_MIDDLE"},                                           \
    {SERVICE_##S + 15, #S "_READ_RESPONSE_LAST"},                                             \
    {SERVICE_##S + 16, #S "_READ_RESPONSE_ONLY"}, {SERVICE_##S + 17, #S "_ACKNOWLEDGE"},      \
    {SERVICE_##S + 18, #S "_ATOMIC_ACKNOWLEDGE"}, {SERVICE_##S + 19, #S "_COMPARE_SWAP"},     \
    {SERVICE_##S + 20, #S "_FETCH_ADD"}
#define CONNECTED(S)                                                                          \
    RELIABLE(S),                                                                              \
    {SERVICE_##S + 22, #S "_SEND_LAST_INVALIDATE"},                                           \
    {SERVICE_##S + 23, #S "_SEND_ONLY_INVALIDATE"},                                           \
    {SERVICE_##S + 28, #S "_FLUSH"}, {SERVICE_##S + 29, #S "_ATOMIC_WRITE"}

const struct vocabulary vocabularies[WIRE_FORMAT_COUNT] = {
    [WIRE_OPCODE] = {WORDS(
        {OPCODE_UD_SEND, "UD_SEND_ONLY"}, {OPCODE_UD_SEND + 1, "UD_SEND_ONLY_IMMEDIATE"},
        CONNECTED(RC), WRITES(UC), RELIABLE(RD), {SERVICE_RD + 21, "RD_RESYNC"}, CONNECTED(XRC),
        {SERVICE_CNP, "CNP"}, {SERVICE_CNP + 1, "ROCE_CNP"})},
    [WIRE_CLASS] = {WORDS(
        {CLASS_SMP_DIRECTED, "smp_dr"}, {CLASS_SMP_LID, "smp"}, {CLASS_SA, "sa"},
        {CLASS_PERF, "perf"}, {CLASS_BOARD, "board"}, {CLASS_DEVICE, "device"}, {CLASS_CM, "cm"},
        {CLASS_SNMP, "snmp"}, {CLASS_DEVICE_ADMIN, "device_admin"}, {CLASS_BOOT, "boot"},
        {CLASS_CONGESTION, "congestion"})},
    [WIRE_METHOD] = {WORDS(
        {METHOD_GET, "Get"}, {METHOD_GET_RESP, "GetResp"}, {METHOD_SET, "Set"},
        {METHOD_SEND, "Send"}, {METHOD_TRAP, "Trap"}, {METHOD_TRAP_REPRESS, "TrapRepress"},
        {METHOD_REPORT, "Report"}, {METHOD_REPORT_RESP, "ReportResp"},
        {METHOD_GET_TABLE, "GetTable"}, {METHOD_GET_TABLE_RESP, "GetTableResp"},
        {METHOD_GET_TRACE_TABLE, "GetTraceTable"}, {METHOD_GET_MULTI, "GetMulti"},
        {METHOD_GET_MULTI_RESP, "GetMultiResp"}, {METHOD_DELETE, "Delete"},
        {METHOD_DELETE_RESP, "DeleteResp"})},
    [WIRE_NODE_TYPE] = {WORDS(
        {1, "adapter"}, {2, "switch"}, {3, "router"})},
    [WIRE_PORT_STATE] = {WORDS(
        {0, "NoChange"}, {1, "Down"}, {2, "Init"}, {3, "Armed"}, {4, "Active"},
        {5, "ActiveDefer"})},
    [WIRE_PHYS_STATE] = {WORDS(
        {0, "NoChange"}, {1, "Sleep"}, {2, "Polling"}, {3, "Disabled"}, {4, "Training"},
        {5, "LinkUp"}, {6, "ErrorRecovery"}, {7, "PhyTest"})},
    [WIRE_WIDTH] = {.are_flags = true, .are_amounts = true, WORDS(
        {WIDTH_1X, "1X"}, {WIDTH_2X, "2X"}, {WIDTH_4X, "4X"}, {WIDTH_8X, "8X"}, {WIDTH_12X, "12X"},
        {255, "all"})},
    [WIRE_SPEED] = {.are_flags = true, WORDS(
        {0x1, "SDR"}, {0x2, "DDR"}, {0x4, "QDR"}, {15, "all"})},
    [WIRE_SPEED_EXT] = {.are_flags = true, WORDS(
        {0x1, "FDR"}, {0x2, "EDR"}, {0x4, "HDR"}, {0x8, "NDR"}, {30, "disabled"}, {31, "all"})},
    [WIRE_SPEED_EXT2] = {.are_flags = true, WORDS(
        {0x1, "XDR"})},
    [WIRE_MTU] = {WORDS(
        {1, "256"}, {2, "512"}, {3, "1024"}, {4, "2048"}, {5, "4096"})},
    [WIRE_VLS] = {.are_amounts = true, WORDS(
        {0, "NoChange"}, {1, "VL0"}, {2, "VL0-1"}, {3, "VL0-3"}, {4, "VL0-7"}, {5, "VL0-14"})},
    [WIRE_PORT_CAPS] = {.are_flags = true, WORDS(
        {0x2, "is_sm"}, {0x4, "notice"}, {0x8, "trap"}, {0x10, "optional_ipd"},
        {0x20, "automatic_migration"}, {0x40, "sl_mapping"}, {0x80, "m_key_nvram"},
        {0x100, "p_key_nvram"}, {0x200, "led_info"}, {0x400, "sm_disabled"},
        {0x800, "system_image_guid"}, {0x1000, "p_key_switch_trap"}, {0x2000, "cable_info"},
        {0x4000, "extended_speeds"}, {0x8000, "capability_mask2"}, {0x10000, "cm"},
        {0x20000, "snmp"}, {0x40000, "reinit"}, {0x80000, "device_management"},
        {0x100000, "vendor_class"}, {0x200000, "dr_notice"}, {0x400000, "capability_notice"},
        {0x800000, "boot"}, {0x1000000, "round_trip_latency"}, {0x2000000, "client_reregister"},
        {0x4000000, "other_changes_notice"}, {0x8000000, "speed_width_pairs"},
        {0x10000000, "vendor_mads"}, {0x20000000, "multicast_p_key_trap_suppression"},
        {0x40000000, "multicast_fdb_top"}, {0x80000000, "hierarchy_info"})},
    [WIRE_PORT_CAPS2] = {.are_flags = true, WORDS(
        {0x1, "set_node_description"}, {0x2, "port_info_extended"}, {0x4, "virtualization"},
        {0x8, "port_state_table"}, {0x10, "2X"}, {0x20, "HDR"}, {0x400, "NDR"},
        {0x800, "extended_speeds2"}, {0x1000, "XDR"})},
    [WIRE_SM_STATE] = {WORDS(
        {0, "NotActive"}, {1, "Discovering"}, {2, "Standby"}, {3, "Master"})},
    [WIRE_INIT_TYPE] = {.are_flags = true, WORDS(
        {0x1, "no_load"}, {0x2, "preserve_content"}, {0x4, "preserve_presence"},
        {0x8, "do_not_resuscitate"})},
    [WIRE_FEC_MODE] = {WORDS(
        {0, "none"}, {1, "FireCode"}, {2, "RS"}, {3, "LowLatencyRS"}, {4, "RS2"})},
    [WIRE_SPEED_MLNX] = {.are_flags = true, WORDS(
        {0x1, "FDR10"})},
    [WIRE_RATE] = {.are_amounts = true, WORDS(
        {2, "2.5Gb/s"}, {3, "10Gb/s"}, {4, "30Gb/s"}, {5, "5Gb/s"}, {6, "20Gb/s"}, {7, "40Gb/s"},
        {8, "60Gb/s"}, {9, "80Gb/s"}, {10, "120Gb/s"}, {11, "14Gb/s"}, {12, "56Gb/s"},
        {13, "112Gb/s"}, {14, "168Gb/s"}, {15, "25Gb/s"}, {16, "100Gb/s"}, {17, "200Gb/s"},
        {18, "300Gb/s"}, {19, "28Gb/s"}, {20, "50Gb/s"}, {21, "400Gb/s"}, {22, "600Gb/s"},
        {23, "800Gb/s"}, {24, "1200Gb/s"}, {25, "1600Gb/s"})},
    [WIRE_SELECTOR] = {WORDS(
        {0, "greater"}, {1, "less"}, {2, "exactly"}, {3, "best"})},
    [WIRE_SCOPE] = {WORDS(
        {SCOPE_LINK, "link"}, {SCOPE_SITE, "site"}, {SCOPE_ORGANIZATION, "organization"},
        {SCOPE_GLOBAL, "global"})},
    [WIRE_JOIN_STATE] = {.are_flags = true, WORDS(
        {0x1, "full"}, {0x2, "non_member"}, {0x4, "send_only"}, {0x8, "send_only_full"})},
    [WIRE_NOTICE_TYPE] = {WORDS(
        {0, "fatal"}, {1, "urgent"}, {2, "security"}, {3, "subnet"}, {4, "info"},
        {NOTICE_EMPTY, "empty"}, {INFORM_ANY, "any"})},
    [WIRE_LOCAL_CHANGES] = {.are_flags = true, WORDS(
        {0x1, "description"}, {0x2, "width_enabled"}, {0x4, "speed_enabled"}, {0x8, "sm_priority"},
        {0x10, "hierarchy"}, {0x20, "capability_mask2"})},
    [WIRE_RMPP_TYPE] = {WORDS(
        {0, "none"}, {1, "DATA"}, {2, "ACK"}, {3, "STOP"}, {4, "ABORT"})},
    [WIRE_RMPP_FLAGS] = {.are_flags = true, WORDS(
        {0x1, "active"}, {0x2, "first"}, {0x4, "last"})},
    [WIRE_RMPP_STATUS] = {WORDS(
        {0, "normal"}, {1, "no_resources"}, {118, "took_too_long"}, {119, "bad_length"},
        {120, "bad_segment"}, {121, "bad_type"}, {122, "window_too_small"},
        {123, "segment_too_big"}, {124, "bad_status"}, {125, "bad_version"},
        {126, "too_many_retries"}, {127, "unspecified"})},
    [WIRE_SM_COMMAND] = {WORDS(
        {0, "none"}, {1, "handover"}, {2, "acknowledge"}, {3, "disable"}, {4, "standby"},
        {5, "discover"})},
    [WIRE_ACK_KIND] = {WORDS(
        {0, "ACK"}, {1, "RNR_NAK"}, {3, "NAK"})},
    [WIRE_CM_REASON] = {WORDS(
        {1, "no_qp"}, {2, "no_eec"}, {3, "no_resources"}, {4, "timeout"}, {5, "unsupported"},
        {6, "invalid_comm_id"}, {7, "invalid_comm_instance"}, {8, "invalid_service_id"},
        {9, "invalid_transport_type"}, {10, "stale_connection"}, {11, "no_rdc"},
        {12, "invalid_gid"}, {13, "invalid_lid"}, {14, "invalid_sl"}, {15, "invalid_tclass"},
        {16, "invalid_hop_limit"}, {17, "invalid_packet_rate"}, {18, "invalid_alternate_gid"},
        {19, "invalid_alternate_lid"}, {20, "invalid_alternate_sl"},
        {21, "invalid_alternate_tclass"}, {22, "invalid_alternate_hop_limit"},
        {23, "invalid_alternate_packet_rate"}, {24, "port_and_cm_redirect"}, {25, "port_redirect"},
        {26, "invalid_mtu"}, {27, "insufficient_responder_resources"}, {28, "consumer_defined"},
        {29, "invalid_rnr_retry"}, {30, "duplicate_local_comm_id"}, {31, "invalid_class_version"},
        {32, "invalid_flow_label"}, {33, "invalid_alternate_flow_label"})},
};
/* clang-format on */
