#include "policy/option_table.h"

#include <strings.h>

#include "wire/subnet.h"

enum { LONGEST_SWEEP_INTERVAL = 86400 };

#define ROW(name, member, ...)                             \
    {                                                      \
        name, offsetof(struct config, member), __VA_ARGS__ \
    }
#define NUMBER(name, preset, least, most, traits, help) \
    ROW(#name, name, OPTION_DECIMAL, preset, least, most, traits, help)
#define HEX(name, preset, most, traits, help) \
    ROW(#name, name, OPTION_HEX, preset, 0, most, traits, help)
#define KEY(name, preset, traits, help) \
    ROW(#name, name, OPTION_KEY, preset, 0, UINT64_MAX, traits, help)
#define TRUTH(name, preset, traits, help) ROW(#name, name, OPTION_TRUTH, preset, 0, 1, traits, help)
#define PATH(name, help) ROW(#name, name, OPTION_FILE, 0, 0, 0, OPTION_LOCAL, help)
#define LIST(name, help) ROW(#name, name, OPTION_LIST, 0, 0, 0, 0, help)
#define PER_SL(name, most, help) ROW(#name, name, OPTION_PER_SL, 0, 0, most, 0, help)

/* clang-format off */
#define LANES(name, kind, most, traits, help)                                  \
    ROW("qos_" #name, lanes[LANES_ANY].name, kind, 0, 0, most, traits, help),     \
    ROW("qos_ca_" #name, lanes[LANES_CA].name, kind, 0, 0, most, traits, NULL),   \
    ROW("qos_rtr_" #name, lanes[LANES_RTR].name, kind, 0, 0, most, traits, NULL), \
    ROW("qos_sw0_" #name, lanes[LANES_SW0].name, kind, 0, 0, most, traits, NULL), \
    ROW("qos_swe_" #name, lanes[LANES_SWE].name, kind, 0, 0, most, traits, NULL)

const struct config_option config_options[] = {
    HEX(guid, 0, UINT64_MAX, OPTION_LOCAL | OPTION_AT_START,
        "the local port to manage from; 0 for the first that has a link"),
    NUMBER(sm_priority, 0, 0, 15, OPTION_LOCAL, "rank in the election, 0 to 15"),
    KEY(sm_key, 1, 0, "the key that managers of one fabric share in SMInfo"),
    TRUTH(sm_inactive, false, OPTION_LOCAL | OPTION_AT_START,
          "start inactive, until a master says otherwise"),
    NUMBER(sminfo_polling_timeout, 10000, 1, UINT32_MAX, OPTION_LOCAL,
           "milliseconds that one poll of an OpenSM master stands for"),
    NUMBER(polling_retry_number, 4, 0, UINT32_MAX, OPTION_LOCAL,
           "polls that an OpenSM master may miss before it counts as dead"),
    LIST(allowed_sm_guids, "the only port GUIDs whose managers are heeded, with commas; 0 for none"),
    NUMBER(sweep_interval, 10, 0, LONGEST_SWEEP_INTERVAL, OPTION_LOCAL,
           "seconds between checks of every switch; 0 for never"),
    TRUTH(sweep_on_trap, true, OPTION_LOCAL, "follow a change as soon as a trap tells of it"),
    TRUTH(daemon, false, OPTION_LOCAL | OPTION_AT_START, "go into the background once started"),
    PATH(node_name_map_name, "names for nodes, by GUID"),

    HEX(subnet_prefix, 0, UINT64_MAX, OPTION_AS_FOUND, "the upper half of every GID"),
    NUMBER(lmc, 0, 0, 7, OPTION_AS_FOUND, "give each adapter port 2^N LIDs"),
    LIST(routing_engine, "auto, tree, graph, file, or OpenSM's names, which map to these"),
    PATH(lfts_file, "the forwarding tables for the file engine"),
    PATH(root_guid_file, "the top switches, for the tree, updn and ftree engines"),
    PATH(prefix_routes_file, "routes to other subnets; a file that has any is refused"),

    NUMBER(sm_sl, 0, 0, 15, OPTION_AS_FOUND, "the SL on which hosts reach the manager"),
    NUMBER(subnet_timeout, 18, 0, 31, 0, "the longest a packet may take, as 4.096 us x 2^N"),
    NUMBER(packet_life_time, 18, 0, 31, 0, "the longest a packet may stay in a switch, likewise"),
    NUMBER(head_of_queue_lifetime, 18, 0, 31, 0,
           "the longest a packet may block a queue toward a switch, likewise"),
    NUMBER(leaf_head_of_queue_lifetime, 16, 0, 31, 0, "the same toward an adapter or router"),
    NUMBER(vl_stall_count, 7, 1, 7, 0, "drops in a row that stall a lane toward a switch"),
    NUMBER(leaf_vl_stall_count, 7, 1, 7, 0, "the same toward an adapter or router"),
    NUMBER(local_phy_errors_threshold, 8, 0, 15, 0, "link errors that raise trap 129"),
    NUMBER(overrun_errors_threshold, 8, 0, 15, 0, "buffer overruns that raise trap 130"),
    NUMBER(max_op_vls, VLS_15, VLS_1, UINT8_MAX, 0, "most lanes on a link: 1 to 5 for 1, 2, 4, 8, 15"),
    NUMBER(force_link_speed, 0, 0, 15, OPTION_AS_FOUND,
           "LinkSpeedEnabled: 1 SDR + 2 DDR + 4 QDR; 15 for all"),
    NUMBER(force_link_speed_ext, 0, 0, 31, OPTION_AS_FOUND,
           "LinkSpeedExtEnabled: 1 FDR + 2 EDR + 4 HDR + 8 NDR; 30 for none, 31 for all"),
    NUMBER(force_link_width, 0, 0, 255, OPTION_AS_FOUND,
           "LinkWidthEnabled: 1 1X + 2 4X + 4 8X + 8 12X + 16 2X; 255 for all"),

    PATH(partition_config_file, "the partitions"),
    ROW("part_enforce", part_enforce, OPTION_ENFORCEMENT, ENFORCE_BOTH, 0, ENFORCE_BOTH, 0,
        "what switches check on links to hosts: both, in, out or off"),
    TRUTH(no_partition_enforcement, false, 0, "the older way to say part_enforce off"),
    TRUTH(allow_both_pkeys, false, 0, "let a port be a full and a limited member at once"),

    KEY(m_key, 0, OPTION_AS_FOUND, "the key that every port demands of a manager; 0 removes it"),
    NUMBER(m_key_protection_level, 0, 0, 3, 0,
           "without the key: 0 no writes, 1 nor is the key shown, 2 no reads either"),
    NUMBER(m_key_lease_period, 0, 0, UINT16_MAX, 0,
           "seconds without a manager until a port shows its key again; 0 for never"),
    TRUTH(m_key_per_port, false, 0, "give each port a key of its own, derived from secret_file"),
    PATH(secret_file, "a secret that managers and diagnostics of one fabric share"),

    KEY(sa_key, 1, 0, "the key that makes an SA request trusted"),
    HEX(sm_assigned_guid, 0, UINT8_MAX, 0, "the byte that marks alias GUIDs assigned here"),
    TRUTH(use_original_extended_sa_rates_only, false, 0,
          "answer only with rate codes that old drivers know"),
    TRUTH(drop_event_subscriptions, false, 0, "forget a port's subscriptions when it leaves"),
    TRUTH(no_clients_rereg, false, 0, "never ask hosts to join their groups again"),
    TRUTH(disable_multicast, false, 0, "route no multicast"),
    TRUTH(use_mfttop, true, 0, "set MulticastFDBTop on switches that have it"),
    TRUTH(consolidate_ipv6_snm_req, true, 0, "let IPv6 solicited-node groups share multicast LIDs"),
    TRUTH(ipoib_mcgroup_creation_validation, true, 0,
          "a new IPoIB group must agree with its broadcast group"),
    TRUTH(mcgroup_join_validation, true, 0, "a join must agree with its group"),

    TRUTH(qos, false, 0, "program the lanes, and apply the QoS policy and partitions' SLs"),
    PATH(qos_policy_file, "which paths get which SL and limits"),
    LANES(max_vls, OPTION_DECIMAL, 15, 0, "most lanes on a link that is brought up; 0 for no limit"),
    LANES(high_limit, OPTION_DECIMAL, 255, OPTION_MINUS_ONE,
          "4 KiB units sent at high priority before low has a turn; 255 for no limit"),
    LANES(vlarb_high, OPTION_LIST, 0, 0, "the high-priority arbitration table, as VL:WEIGHT,..."),
    LANES(vlarb_low, OPTION_LIST, 0, 0, "the low-priority arbitration table"),
    LANES(sl2vl, OPTION_LIST, 0, 0, "the lane of each SL from 0, with commas; 15 drops it"),

    TRUTH(congestion_control, false, 0, "send the cc_ settings to switches and adapters"),
    KEY(cc_key, 0, 0, "the key that devices demand for those"),
    HEX(cc_sw_cong_setting_control_map, 0, UINT32_MAX, 0,
        "which apply: 1 victim mask + 2 credit mask + 4 threshold + 8 starvation + 16 rate"),
    LIST(cc_sw_cong_setting_victim_mask, "ports that mark as victims too: 256 bits in hex"),
    LIST(cc_sw_cong_setting_credit_mask, "ports that apply credit starvation: 256 bits in hex"),
    NUMBER(cc_sw_cong_setting_threshold, 0, 0, 15, 0, "how readily switches mark, 0 (never) to 15"),
    NUMBER(cc_sw_cong_setting_packet_size, 0, 0, UINT8_MAX, 0,
           "the smallest packet that is marked, in credits"),
    NUMBER(cc_sw_cong_setting_credit_starvation_threshold, 0, 0, 15, 0,
           "how readily switches withhold credits, 0 (never) to 15"),
    LIST(cc_sw_cong_setting_credit_starvation_return_delay, "for how long, as SHIFT:MULTIPLIER"),
    NUMBER(cc_sw_cong_setting_marking_rate, 0, 0, UINT16_MAX, 0, "packets between marks"),
    HEX(cc_ca_cong_setting_port_control, 0, UINT16_MAX, 0, "adapters slow down by 0 QP or 1 SL"),
    HEX(cc_ca_cong_setting_control_map, 0, UINT16_MAX, 0, "the SLs to set on adapters, a bit each"),
    PER_SL(cc_ca_cong_setting_ccti_timer, UINT16_MAX, "SL and the time between steps down the table"),
    PER_SL(cc_ca_cong_setting_ccti_increase, UINT8_MAX, "SL and the steps up for each notification"),
    PER_SL(cc_ca_cong_setting_trigger_threshold, UINT8_MAX, "SL and the step at which to log"),
    PER_SL(cc_ca_cong_setting_ccti_min, UINT8_MAX, "SL and the lowest step"),
    LIST(cc_cct, "the table of delays, as SHIFT:MULTIPLIER,..."),
    {0},
};

const struct unbuilt_option unbuilt_options[] = {
    {"reassign_lids", "FALSE", "renumbering every port"},
    {"lmc_esp0", "FALSE", "several LIDs for a switch"},
    {"fdr10", "0 1 255", "turning FDR10 off"},
    {"babbling_port_policy", "FALSE", "disabling ports that send many traps"},

    /* Of vendors' builds. */
    {"virt_enabled", "0 1", "virtual ports"},
    {"sharp_enabled", "0 1", "in-network reduction (SHARP)"},
    {"mlnx_congestion_control", "0 1", "the vendor's congestion control"},
    {"ar_mode", "0 3", "adaptive routing"},
    {"shield_mode", "0 3", "fault recovery inside switches"},
    {"fast_recovery_enabled", "0 1", "fault recovery inside switches"},
    {"cc_key_enable", "0 1", "setting keys of other classes"},
    {"vs_key_enable", "0 1", "setting keys of other classes"},
    {"n2n_key_enable", "0 1", "setting keys of other classes"},
    {"max_op_vls_ca", "0", "a lane limit by node type"},
    {"max_op_vls_sw", "0", "a lane limit by node type"},
    {"max_op_vls_rtr", "0", "a lane limit by node type"},
    {"max_neighbor_mtu", "0", "a limit on the MTU of links"},
    {"max_rate_enum", "63", "a limit on rate codes"},
    {"force_link_speed_ext2", "0 7", "turning XDR off"},
    {"mepi_enabled_speeds", "1", "turning FDR10 off"},
    {"master_sm_lid", "0", "a fixed LID for the master"},
    {"lids_per_rtr", "0", "routers between subnets"},
    {"rtr_aguid_enable", "0 2", "routers between subnets"},
    {"router_policy_enabled", "FALSE", "routers between subnets"},
    {"default_mcg_mtu", "0", "defaults for new groups"},
    {"default_mcg_rate", "0", "defaults for new groups"},
    {"override_create_mcg_sl", "255", "defaults for new groups"},
    {"consolidate_ipv4_mask", "4294967295", "shared multicast LIDs for IPv4"},
    {"sa_enhanced_trust_model", "FALSE", "the vendor's trust model"},
    {"service_name2key_map_file", "", "fixed service keys"},
    {"tenants_policy_enabled", "FALSE", "the vendor's tenant policy"},
    {"topo_config_enabled", "FALSE", "admitting only planned links"},
    {"held_back_sw_file", "", "holding switches back"},
    {"hm_ports_health_policy_file", "", "isolating ports by a file"},
    {"pgrp_policy_file", "", "routing chains"},
    {"topo_policy_file", "", "routing chains"},
    {"rch_policy_file", "", "routing chains"},
    {"device_configuration_file", "", "the vendor's device settings"},
    {"enhanced_qos_policy_file", "", "rate limits for each SL"},
    {0},
};

const char *const ignored_options[] = {
    /* OpenSM's own services, logs and dumps. */
    "perfmgr*", "console*", "event_plugin_*", "event_db_dump_file", "log_*", "force_log_flush",
    "accum_log_file", "per_module_logging_file", "dump_files_dir", "sa_db_file", "sa_db_dump",
    "fsync_high_avail_files", "exit_on_fatal", "suppress_sl2vl_mad_status_errors",

    /* Its tuning, and what ibweave always does. */
    "max_wire_smps*", "max_smps_timeout", "transaction_timeout", "transaction_retries",
    "long_transaction_timeout", "max_msg_fifo_timeout", "single_thread", "force_heavy_sweep",
    "cc_max_outstanding_mads", "use_optimized_slvl", "enable_quirks", "ignore_other_sm",
    "honor_guid2lid_file", "keep_pkey_indexes", "m_key_lookup",

    /* The tuning of its routing engines. */
    "use_ucast_cache", "connect_roots", "port_profile_switch_nodes", "port_prof_ignore_file",
    "hop_weights_file", "port_search_ordering_file", "dimn_ports_file", "avoid_throttled_links",
    "lid_matrix_dump_file", "cn_guid_file", "io_guid_file", "ids_guid_file", "max_reverse_hops",
    "quasi_ftree_indexing", "guid_routing_order_file", "guid_routing_order_no_scatter",
    "do_mesh_analysis", "lash_start_vl", "nue_*", "port_shifting", "scatter_ports", "torus_config",

    /* The same in vendors' builds, and the details of features that unbuilt_options guards. */
    "plugin_name", "syslog_log_flags", "osm_*", "enable_crashd", "enable_performance_logging",
    "sm_db_dump", "sa_db_dump_file", "max_msg_fifo_len", "force_heavy_sweep_window", "smp_threads",
    "gmp_*", "routing_threads_num", "max_threads_per_core", "max_sa_reports_*", "dfp_*", "updn_*",
    "offsweep_balancing_*", "use_optimized_port_mask_slvl", "master_sm_priority", "hm_*", "virt_*",
    "ar_*", "hbf_*", "pfrn_*", "rtr_*", "sa_etm_*", "vs_*", "n2n_*", "cc_key_lease_period",
    "cc_key_protect_bit", "key_mgr_seed",
    NULL,
};
/* clang-format on */

const char *const enforcement_names[] = {
    [ENFORCE_OFF] = "off",
    [ENFORCE_IN] = "in",
    [ENFORCE_OUT] = "out",
    [ENFORCE_BOTH] = "both",
};

const struct config_option *config_option_find(const char *name)
{
    for (const struct config_option *option = config_options; option->name; option++)
        if (strcasecmp(option->name, name) == 0)
            return option;
    return NULL;
}
