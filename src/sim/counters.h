/* The counters of simulated ports. The performance agent shows them in fields that saturate, and
 * that each attribute resets for itself. */
#pragma once

#include "sim/sim.h"

/* clang-format off */

/* X(ID, name, the counter that includes it). The names are those of the wire fields. */
#define SIM_COUNTER_ROWS(X)                                                     \
    X(SYMBOL_ERRORS,           symbol_errors,                   NO_COUNTER)     \
    X(LINK_RECOVERIES,         link_error_recoveries,           NO_COUNTER)     \
    X(LINK_DOWNED,             link_downed,                     NO_COUNTER)     \
    X(RCV_ERRORS,              rcv_errors,                      NO_COUNTER)     \
    X(REMOTE_PHYSICAL_ERRORS,  rcv_remote_physical_errors,      NO_COUNTER)     \
    X(RELAY_ERRORS,            rcv_switch_relay_errors,         NO_COUNTER)     \
    X(XMIT_DISCARDS,           xmit_discards,                   NO_COUNTER)     \
    X(XMIT_CONSTRAINT_ERRORS,  xmit_constraint_errors,          NO_COUNTER)     \
    X(RCV_CONSTRAINT_ERRORS,   rcv_constraint_errors,           NO_COUNTER)     \
    X(INTEGRITY_ERRORS,        local_link_integrity_errors,     NO_COUNTER)     \
    X(EXCESSIVE_OVERRUNS,      excessive_buffer_overrun_errors, NO_COUNTER)     \
    X(VL15_DROPPED,            vl15_dropped,                    NO_COUNTER)     \
    X(XMIT_DATA,               xmit_data,                       NO_COUNTER)     \
    X(RCV_DATA,                rcv_data,                        NO_COUNTER)     \
    X(XMIT_PKTS,               xmit_pkts,                       NO_COUNTER)     \
    X(RCV_PKTS,                rcv_pkts,                        NO_COUNTER)     \
    X(XMIT_WAIT,               xmit_wait,                       NO_COUNTER)     \
    X(QP1_DROPPED,             qp1_dropped,                     NO_COUNTER)     \
    X(UNICAST_XMIT_PKTS,       unicast_xmit_pkts,               XMIT_PKTS)      \
    X(UNICAST_RCV_PKTS,        unicast_rcv_pkts,                RCV_PKTS)       \
    X(MULTICAST_XMIT_PKTS,     multicast_xmit_pkts,             XMIT_PKTS)      \
    X(MULTICAST_RCV_PKTS,      multicast_rcv_pkts,              RCV_PKTS)       \
    X(LOCAL_PHYSICAL_ERRORS,   local_physical_errors,           RCV_ERRORS)     \
    X(MALFORMED_PACKETS,       malformed_packet_errors,         RCV_ERRORS)     \
    X(BUFFER_OVERRUNS,         buffer_overrun_errors,           RCV_ERRORS)     \
    X(DLID_MAPPING_ERRORS,     dlid_mapping_errors,             RELAY_ERRORS)   \
    X(VL_MAPPING_ERRORS,       vl_mapping_errors,               RELAY_ERRORS)   \
    X(LOOPING_ERRORS,          looping_errors,                  RELAY_ERRORS)   \
    X(INACTIVE_DISCARDS,       inactive_discards,               XMIT_DISCARDS)  \
    X(MTU_DISCARDS,            neighbor_mtu_discards,           XMIT_DISCARDS)  \
    X(LIFETIME_DISCARDS,       switch_lifetime_discards,        XMIT_DISCARDS)  \
    X(HOQ_DISCARDS,            hoq_lifetime_discards,           XMIT_DISCARDS)  \
    X(CONGESTION_DISCARDS,     congestion_discards,             XMIT_DISCARDS)  \
    X(XMIT_FLOW_PKTS,          xmit_flow_pkts,                  NO_COUNTER)     \
    X(RCV_FLOW_PKTS,           rcv_flow_pkts,                   NO_COUNTER)     \
    X(FLOW_UPDATE_ERRORS,      flow_update_errors,              NO_COUNTER)     \
    X(FECN_PKTS,               fecn_pkts,                       NO_COUNTER)     \
    X(BECN_PKTS,               becn_pkts,                       NO_COUNTER)     \
    X(TIME_CONGESTED,          time_congested,                  NO_COUNTER)     \
    X(SYNC_HEADER_ERRORS,      sync_header_errors,              NO_COUNTER)     \
    X(UNKNOWN_BLOCKS,          unknown_blocks,                  NO_COUNTER)     \
    X(ERRORS_DETECTED,         errors_detected,                 NO_COUNTER)     \
    X(FEC_CORRECTABLE,         fec_correctable,                 NO_COUNTER)     \
    X(FEC_UNCORRECTABLE,       fec_uncorrectable,               NO_COUNTER)

enum sim_counter {
    SIM_NO_COUNTER,
#define SIM_COUNTER_ID(id, name, whole) SIM_##id,
    SIM_COUNTER_ROWS(SIM_COUNTER_ID)
    SIM_COUNTERS
};

/* clang-format on */

/* The unit of xmit_wait and time_congested, in nanoseconds. Data counts words of four bytes. */
enum { SIM_TICK = 4 };

const char *sim_counter_name(enum sim_counter counter);

/* Adds to a counter, on lane 0 where it goes by lane, and sends the trap that goes with it. */
void sim_count(struct sim *sim, uint32_t port, enum sim_counter counter, uint64_t amount);

/* From now on the counter also rises by so much each second, until its node reboots. */
void sim_count_steadily(struct sim *sim, uint32_t port, enum sim_counter counter, double rate);

/* All that was counted since the node came on, whatever was reset since. */
uint64_t sim_counted(const struct sim *sim, uint32_t port, enum sim_counter counter);

/* Lesser hardware: the node offers only these enum perf_capability and perf_capability2 bits. It
 * refuses the attributes that it does not offer, and fills such fields with junk. */
void sim_limit_counters(struct sim *sim, uint32_t node, uint16_t mask, uint32_t mask2);
