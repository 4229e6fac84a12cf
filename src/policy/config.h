/* The values of opensm.conf that the manager acts on, each under its name there.
 * option_table.c gives every one its range, its default and its meaning. */
#pragma once

#include <stdint.h>

#include "base/alloc.h"
#include "base/error.h"

struct setting {
    uint64_t number; /* numbers and truth values; the default unless given */
    char *text;      /* files and lists; NULL for none */
    bool given;
    bool by_flag;
    char *origin; /* where it was given: "FILE:LINE", or the flag */
};

/* The kinds of port that QoS options tell apart. The first is the others' fallback. */
enum lane_target { LANES_ANY, LANES_CA, LANES_RTR, LANES_SW0, LANES_SWE, LANE_TARGET_COUNT };

struct lane_settings {
    struct setting max_vls, high_limit, vlarb_high, vlarb_low, sl2vl;
};

/* The values of part_enforce. */
enum { ENFORCE_OFF, ENFORCE_IN, ENFORCE_OUT, ENFORCE_BOTH };

struct config {
    /* The manager. */
    struct setting guid, sm_priority, sm_key, sm_inactive, sweep_interval, sweep_on_trap;
    struct setting sminfo_polling_timeout, polling_retry_number, allowed_sm_guids;
    struct setting node_name_map_name, daemon;

    /* Addresses and routes. */
    struct setting subnet_prefix, lmc, routing_engine, lfts_file, root_guid_file,
        prefix_routes_file;

    /* Ports and switches. */
    struct setting sm_sl, subnet_timeout, packet_life_time, max_op_vls;
    struct setting vl_stall_count, leaf_vl_stall_count;
    struct setting head_of_queue_lifetime, leaf_head_of_queue_lifetime;
    struct setting local_phy_errors_threshold, overrun_errors_threshold;
    struct setting force_link_speed, force_link_speed_ext, force_link_width;

    /* Partitions. */
    struct setting partition_config_file, part_enforce, no_partition_enforcement, allow_both_pkeys;

    /* Management keys. */
    struct setting m_key, m_key_lease_period, m_key_protection_level;
    struct setting m_key_per_port, secret_file;

    /* The subnet administrator and multicast. */
    struct setting sa_key, sm_assigned_guid, use_original_extended_sa_rates_only;
    struct setting drop_event_subscriptions, no_clients_rereg, disable_multicast, use_mfttop;
    struct setting consolidate_ipv6_snm_req;
    struct setting ipoib_mcgroup_creation_validation, mcgroup_join_validation;

    /* Quality of service. */
    struct setting qos, qos_policy_file;
    struct lane_settings lanes[LANE_TARGET_COUNT];

    /* Congestion control. */
    struct setting congestion_control, cc_key, cc_cct;
    struct setting cc_sw_cong_setting_control_map;
    struct setting cc_sw_cong_setting_victim_mask, cc_sw_cong_setting_credit_mask;
    struct setting cc_sw_cong_setting_threshold, cc_sw_cong_setting_packet_size;
    struct setting cc_sw_cong_setting_credit_starvation_threshold;
    struct setting cc_sw_cong_setting_credit_starvation_return_delay;
    struct setting cc_sw_cong_setting_marking_rate;
    struct setting cc_ca_cong_setting_port_control, cc_ca_cong_setting_control_map;
    struct setting cc_ca_cong_setting_ccti_timer, cc_ca_cong_setting_ccti_increase;
    struct setting cc_ca_cong_setting_trigger_threshold, cc_ca_cong_setting_ccti_min;
};

/* What an operator should hear about the configuration, a line each. */
struct notes {
    ARRAY(char *) lines;
};

#define NOTE(notes, ...) ARRAY_PUSH((notes)->lines, alloc_printf(__VA_ARGS__))

/* An option as a flag gives it, which overrules the file. */
struct config_override {
    const char *name;
    const char *value;
    const char *flag;
};

/* Reads the file, if there is one, and then the overrides. The error names as many faults as fit.
 * The config is to be freed either way. */
bool config_read(struct config *config, const char *path, const struct config_override *overrides,
                 size_t override_count, struct notes *notes, struct error *error);
void config_free(struct config *config);

/* Says where the faulty value came from. Returns false. */
bool setting_blame(const struct setting *setting, struct error *error);
