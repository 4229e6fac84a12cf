/* Our two ends would agree on a wrong offset, so every field of libibmad's is found by probing it
 * and compared with ours. */
#include <infiniband/mad.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "support/test.h"
#include "wire/all.h"
#include "wire/catalog.h"
#include "wire/parse.h"

enum { PROBE_SIZE = 512, ADDED_LATER = IB_PORT_EXT_NDR_FEC_MODE_LAST_F };

/* Our names for libibmad's fields from `first` on. "NAME*" is one field for each item of an array.
 */
static const struct run {
    enum MAD_FIELDS first;
    const struct wire_layout *layout;
    const char *names;
    unsigned base; /* where libibmad has the layout, in bits */
} runs[] = {
#define AT(first, layout, base, names)       \
    {                                        \
        first, &layout##_layout, names, base \
    }
#define RUN(first, layout, names) AT(first, layout, 0, names)
    RUN(IB_GID_PREFIX_F, gid, "prefix guid"),
    RUN(IB_MAD_CLASSVER_F, mad,
        "class_version mgmt_class base_version status hop_count hop_pointer"),
    RUN(IB_MAD_TRID_F, smp, "tid attribute modifier m_key dr_dlid dr_slid"),
    RUN(IB_SA_MKEY_F, sa_mad, "sm_key attribute_offset component_mask"),
    RUN(IB_DRSMP_PATH_F, smp, "initial_path return_path"),
    RUN(IB_PORT_FIRST_F, port_info,
        "m_key gid_prefix lid master_sm_lid capability_mask diag_code m_key_lease_period "
        "local_port_num link_width_enabled link_width_supported link_width_active "
        "link_speed_supported port_state port_physical_state link_down_default_state "
        "m_key_protect_bits lmc link_speed_active link_speed_enabled neighbor_mtu master_sm_sl "
        "vl_cap init_type vl_high_limit vl_arbitration_high_cap vl_arbitration_low_cap "
        "init_type_reply mtu_cap vl_stall_count hoq_life operational_vls "
        "partition_enforcement_inbound partition_enforcement_outbound filter_raw_inbound "
        "filter_raw_outbound m_key_violations p_key_violations q_key_violations guid_cap "
        "client_reregister multicast_pkey_trap_suppression subnet_timeout resp_time_value "
        "local_phy_errors overrun_errors max_credit_hint link_round_trip_latency"),
    RUN(IB_PORT_CAPMASK2_F, port_info,
        "capability_mask2 link_speed_ext_active link_speed_ext_supported link_speed_ext_enabled"),
#define NODE_NAMES                                                                          \
    "base_version class_version node_type num_ports system_image_guid node_guid port_guid " \
    "partition_cap device_id revision local_port_num vendor_id"
    RUN(IB_NODE_FIRST_F, node_info, NODE_NAMES),
    RUN(IB_SA_NR_FIRST_F, node_record, "lid " NODE_NAMES " description"),
    RUN(IB_SW_FIRST_F, switch_info,
        "linear_fdb_cap random_fdb_cap multicast_fdb_cap linear_fdb_top default_port "
        "default_multicast_primary_port default_multicast_other_port life_time_value "
        "port_state_change optimized_sl_to_vl lids_per_port partition_enforcement_cap "
        "inbound_enforcement_cap outbound_enforcement_cap filter_raw_inbound_cap "
        "filter_raw_outbound_cap enhanced_port0 multicast_fdb_top"),
    RUN(IB_LINEAR_FORW_TBL_F, linear_table, "port"),
    RUN(IB_MULTICAST_FORW_TBL_F, multicast_table, "port_mask"),
    RUN(IB_NODE_DESC_F, node_description, "text"),
    RUN(IB_SLTOVL_MAPPING_TABLE_F, sl_to_vl, "vl"),
    RUN(IB_NOTICE_IS_GENERIC_F, notice,
        "is_generic type producer_type trap_number issuer_lid toggle count details.raw"),
    AT(IB_NOTICE_DATA_LID_F, trap_link_change, 80, "lid"),
    AT(IB_NOTICE_DATA_144_LID_F, trap_local_change, 80, "lid capability_mask"),
    RUN(IB_SMINFO_GUID_F, sm_info, "guid sm_key act_count priority sm_state"),
    RUN(IB_SA_RMPP_VERS_F, sa_mad,
        "rmpp.version rmpp.type rmpp.resp_time rmpp.flags rmpp.status segment segment length "
        "length length"),
    RUN(IB_SA_MP_NPATH_F, multipath_record, "numb_path sgid_count dgid_count gid.0"),
    RUN(IB_SA_PR_DGID_F, path_record, "dgid sgid dlid slid numb_path sl"),
    RUN(IB_SA_MCM_MGID_F, member_record,
        "mgid port_gid q_key mlid sl mtu rate tclass p_key flow_label join_state proxy_join"),
    RUN(IB_SA_SR_ID_F, service_record,
        "service_id service_gid service_p_key service_lease service_key service_name"),
    RUN(IB_VEND2_OUI_F, vendor_mad, "oui"),
    RUN(IB_GUID_GUID0_F, guid_info, "guid.0"),
    RUN(IB_GI_GUID0_F, guid_info, "guid*"),
    RUN(IB_SA_GIR_LID_F, guid_info_record, "lid block_num guid*"),
    RUN(IB_CPI_BASEVER_F, class_port_info,
        "base_version class_version capability_mask capability_mask2 resp_time_value redirect_gid "
        "redirect_tclass redirect_sl redirect_flow_label redirect_lid redirect_p_key redirect_qp "
        "redirect_q_key trap_gid trap_tclass trap_sl trap_flow_label trap_lid trap_p_key "
        "trap_hop_limit trap_qp trap_q_key"),
    RUN(IB_MLNX_EXT_PORT_STATE_CHG_ENABLE_F, mlnx_port_info,
        "state_change_enable link_speed_supported link_speed_enabled link_speed_active"),
    RUN(IB_PORT_EXT_FIRST_F, port_info_extended,
        "capability_mask fec_mode_active fdr_fec_mode_supported fdr_fec_mode_enabled "
        "edr_fec_mode_supported edr_fec_mode_enabled"),

#define LINK_ERRORS                                                                          \
    "symbol_errors link_error_recoveries link_downed rcv_errors rcv_remote_physical_errors " \
    "rcv_switch_relay_errors xmit_discards xmit_constraint_errors rcv_constraint_errors "
#define LOCAL_ERRORS "local_link_integrity_errors excessive_buffer_overrun_errors vl15_dropped "
#define TRAFFIC "xmit_data rcv_data xmit_pkts rcv_pkts "
    RUN(IB_PC_FIRST_F, port_counters,
        "port_select counter_select " LINK_ERRORS "counter_select2 " LOCAL_ERRORS TRAFFIC
        "xmit_wait"),
    RUN(IB_PC_EXT_FIRST_F, port_counters_ext,
        "port_select counter_select " TRAFFIC
        "unicast_xmit_pkts unicast_rcv_pkts multicast_xmit_pkts multicast_rcv_pkts"),
    RUN(IB_PC_EXT_COUNTER_SELECT2_F, port_counters_ext,
        "counter_select2 " LINK_ERRORS LOCAL_ERRORS "xmit_wait qp1_dropped"),
    RUN(IB_PC_XMT_DATA_SL_FIRST_F, xmit_data_sl, "sl*"),
    RUN(IB_PC_RCV_DATA_SL_FIRST_F, rcv_data_sl, "sl*"),
    RUN(IB_PC_XMT_INACT_DISC_F, xmit_discard_details,
        "inactive_discards neighbor_mtu_discards switch_lifetime_discards hoq_lifetime_discards"),
    RUN(IB_PC_RCV_LOCAL_PHY_ERR_F, rcv_error_details,
        "local_physical_errors malformed_packet_errors buffer_overrun_errors dlid_mapping_errors "
        "vl_mapping_errors looping_errors"),
    RUN(IB_PSC_OPCODE_F, samples_control,
        "op_code port_select tick counter_width counter_mask0 counter_masks_1_to_9 "
        "counter_masks_10_to_14 sample_mechanisms sample_status option_mask vendor_mask "
        "sample_start sample_interval tag counter_select* samples_only_option_mask"),
    RUN(IB_PSR_TAG_F, samples_result, "tag sample_status counter*"),
    RUN(IB_PESC_PORT_SELECT_F, ext_speeds_counters,
        "port_select counter_select sync_header_errors unknown_blocks errors_detected* "
        "fec_correctable* fec_uncorrectable*"),
    RUN(IB_PESC_RSFEC_FIRST_F, ext_speeds_counters,
        "port_select counter_select sync_header_errors unknown_blocks fec_correctable* "
        "port_fec_correctable_blocks port_fec_uncorrectable_blocks port_fec_corrected_symbols"),
    RUN(IB_PC_PORT_OP_RCV_COUNTERS_FIRST_F, op_rcv_counters, "rcv_pkts rcv_data"),
    RUN(IB_PC_PORT_FLOW_CTL_COUNTERS_FIRST_F, flow_control_counters,
        "xmit_flow_pkts rcv_flow_pkts"),
    RUN(IB_PC_PORT_VL_OP_PACKETS_FIRST_F, vl_op_packets, "vl*"),
    RUN(IB_PC_PORT_VL_OP_DATA_FIRST_F, vl_op_data, "vl*"),
    RUN(IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS_FIRST_F, vl_flow_update_errors, "vl*"),
    RUN(IB_PC_PORT_VL_XMIT_WAIT_COUNTERS_FIRST_F, vl_xmit_wait, "vl*"),
    RUN(IB_PC_SW_PORT_VL_CONGESTION_FIRST_F, vl_congestion, "vl*"),
    RUN(IB_PC_RCV_CON_CTRL_FIRST_F, rcv_congestion, "fecn_pkts becn_pkts"),
    RUN(IB_PC_SL_RCV_FECN_FIRST_F, sl_rcv_fecn, "sl*"),
    RUN(IB_PC_SL_RCV_BECN_FIRST_F, sl_rcv_becn, "sl*"),
    RUN(IB_PC_XMIT_CON_CTRL_FIRST_F, xmit_congestion, "time_congested"),
    RUN(IB_PC_VL_XMIT_TIME_CONG_FIRST_F, vl_xmit_congestion, "vl*"),

    RUN(IB_CC_CCKEY_F, congestion_mad, "cc_key"),
    RUN(IB_CC_CONGESTION_INFO_FIRST_F, congestion_info, "flags control_table_cap"),
    RUN(IB_CC_CONGESTION_KEY_INFO_FIRST_F, congestion_key_info,
        "cc_key protect_bit lease_period violations"),
    RUN(IB_CC_CONGESTION_LOG_FIRST_F, congestion_log, "log_type flags"),
    AT(IB_CC_CONGESTION_LOG_SWITCH_FIRST_F, switch_log, 16, "event_count time_stamp port_map"),
    RUN(IB_CC_CONGESTION_LOG_ENTRY_SWITCH_FIRST_F, switch_log_event, "slid dlid sl time_stamp"),
    AT(IB_CC_CONGESTION_LOG_CA_FIRST_F, ca_log, 16, "event_count event_map time_stamp"),
    RUN(IB_CC_CONGESTION_LOG_ENTRY_CA_FIRST_F, ca_log_event,
        "local_qp sl service_type remote_qp local_lid remote_lid time_stamp"),
    RUN(IB_CC_SWITCH_CONGESTION_SETTING_FIRST_F, switch_congestion,
        "control_map victim_mask credit_mask threshold packet_size cs_threshold cs_return_delay "
        "marking_rate"),
    RUN(IB_CC_SWITCH_PORT_CONGESTION_SETTING_ELEMENT_FIRST_F, port_congestion,
        "valid control_type threshold packet_size marking_rate"),
    RUN(IB_CC_CA_CONGESTION_SETTING_FIRST_F, ca_congestion, "port_control control_map"),
    RUN(IB_CC_CA_CONGESTION_ENTRY_FIRST_F, sl_congestion,
        "ccti_timer ccti_increase trigger_threshold ccti_min"),
    RUN(IB_CC_CONGESTION_CONTROL_TABLE_FIRST_F, congestion_table, "ccti_limit"),
    RUN(IB_CC_CONGESTION_CONTROL_TABLE_ENTRY_FIRST_F, congestion_delay, "shift multiplier"),
    RUN(IB_CC_TIMESTAMP_FIRST_F, congestion_time, "time_stamp"),
};

struct span {
    unsigned offset;
    unsigned bits;
};

static bool was_compared[ADDED_LATER];

/* The bits that libibmad reads for a field. A number's must also weigh as ours do. */
static struct span probe(enum MAD_FIELDS field)
{
    static const uint64_t zeros[PROBE_SIZE / 8];
    struct span span = {0};
    was_compared[field] = true;
    for (unsigned bit = 0; bit < 8 * MAD_SIZE; bit++) {
        uint8_t bytes[PROBE_SIZE] = {0};
        uint64_t value[PROBE_SIZE / 8] = {0};
        wire_put(bytes, bit, 1, 1);
        mad_decode_field(bytes, field, value);
        if (memcmp(value, zeros, sizeof value) != 0 && span.bits++ == 0)
            span.offset = bit;
    }
    uint8_t pattern[PROBE_SIZE];
    for (unsigned i = 0; i < sizeof pattern; i++)
        pattern[i] = (uint8_t)(i * 37 + 11);
    if (span.bits <= 32)
        assert_int_equal(mad_get_field(pattern, 0, field),
                         wire_get(pattern, span.offset, span.bits));
    if (span.bits == 64)
        assert_int_equal(mad_get_field64(pattern, 0, field), wire_get(pattern, span.offset, 64));
    return span;
}

static void assert_span(enum MAD_FIELDS field, unsigned offset, unsigned bits)
{
    struct span theirs = probe(field);
    if (theirs.offset != offset || theirs.bits != bits)
        fail_msg("libibmad has %s (%d) at %u, %u bits; we have %u, %u bits", mad_field_name(field),
                 field, theirs.offset, theirs.bits, offset, bits);
}

static struct wire_place find(const struct wire_layout *layout, const char *name)
{
    static const uint8_t zeros[MAD_SIZE];
    struct wire_place place;
    struct error error;
    assert_ok(wire_find(layout, zeros, name, &place, &error), error);
    return place;
}

static void compare_run(const struct run *run)
{
    enum MAD_FIELDS field = run->first;
    char *names = strdup(run->names);
    for (char *rest = names, *name; (name = strsep(&rest, " "));) {
        bool item_by_item = strchr(name, '*');
        name[strcspn(name, "*")] = '\0';
        struct wire_place place = find(run->layout, name);
        unsigned items = strchr(name, '.') ? 1 : wire_items(place.field);
        unsigned bits = place.field->bits;
        for (unsigned i = 0; i < (item_by_item ? items : 1); i++)
            assert_span(field++, run->base + place.offset + i * bits,
                        item_by_item ? bits : items * bits);
    }
    free(names);
}

static void fields_are_where_libibmad_has_them(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        compare_run(&runs[i]);
}

static void fields_that_libibmad_cuts_otherwise_agree(void **state)
{
    (void)state;
    unsigned method = find(&mad_layout, "method").offset;
    assert_span(IB_MAD_RESPONSE_F, method, 1);
    assert_span(IB_MAD_METHOD_F, method + 1, 7);
    unsigned status = find(&mad_layout, "status").offset;
    assert_span(IB_DRSMP_DIRECTION_F, status, 1);
    assert_span(IB_DRSMP_STATUS_F, status + 1, 15);
    unsigned data = find(&service_record_layout, "service_data8").offset;
    assert_span(IB_SA_SR_DATA_F, data, 8 * sizeof(struct service_record) - data);
    assert_span(IB_VL_ARBITRATION_TABLE_F, 0, 8 * sizeof(struct vl_arbitration));

    const struct {
        enum MAD_FIELDS field;
        uint8_t mgmt_class;
    } payloads[] = {
        {IB_SA_DATA_F, CLASS_SA}, {IB_GS_DATA_F, CLASS_PERF}, {IB_VEND2_DATA_F, CLASS_OUI_FIRST}};
    for (size_t i = 0; i < COUNT_OF(payloads); i++) {
        unsigned offset = catalog_data_offset(catalog_class(payloads[i].mgmt_class), NULL);
        assert_span(payloads[i].field, 8 * offset, 8 * (MAD_SIZE - offset));
    }
}

/* Some versions of libibmad read these from another field's place. Ours follow OpenSM's structs. */
static void fields_that_libibmad_has_wrong_are_right(void **state)
{
    (void)state;
    const struct {
        enum MAD_FIELDS field;
        const struct wire_layout *layout;
        const char *name;
        unsigned byte;
    } errata[] = {
        {IB_PC_QP1_DROP_F, &port_counters_layout, "qp1_dropped", 20},
        {IB_PORT_EXT_HDR_FEC_MODE_SUPPORTED_F, &port_info_extended_layout, "hdr_fec_mode_supported",
         14},
        {IB_PORT_EXT_HDR_FEC_MODE_ENABLED_F, &port_info_extended_layout, "hdr_fec_mode_enabled",
         16},
        {IB_PORT_EXT_NDR_FEC_MODE_SUPPORTED_F, &port_info_extended_layout, "ndr_fec_mode_supported",
         18},
        {IB_PORT_EXT_NDR_FEC_MODE_ENABLED_F, &port_info_extended_layout, "ndr_fec_mode_enabled",
         20},
    };
    for (size_t i = 0; i < COUNT_OF(errata); i++) {
        struct wire_place place = find(errata[i].layout, errata[i].name);
        assert_int_equal(place.offset, 8 * errata[i].byte);
        assert_int_equal(place.field->bits, probe(errata[i].field).bits);
    }
}

/* Runs last. The address translation service is no part of InfiniBand's management. */
static void no_field_of_libibmad_was_left_out(void **state)
{
    (void)state;
    for (int field = IB_NO_FIELD + 1; field < ADDED_LATER; field++) {
        const char *name = mad_field_name(field);
        if (name && *name && strncmp(name, "ATS", 3) != 0 && !was_compared[field])
            fail_msg("%s (%d) was not compared", name, field);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_where_libibmad_has_them),
        cmocka_unit_test(fields_that_libibmad_cuts_otherwise_agree),
        cmocka_unit_test(fields_that_libibmad_has_wrong_are_right),
        cmocka_unit_test(no_field_of_libibmad_was_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
