#include "cli/sm_flags.h"

#define OPENSM_FOLDER "/etc/opensm"

/* A flag that stands for a line of opensm.conf. One without a value sets its option to TRUE. */
static const struct option_flag {
    const char *name;
    char letter;
    const char *value;
    const char *option;
    const char *help; /* NULL for those that only OpenSM's service files need */
} option_flags[] = {
    /* clang-format off */
    {"guid",            'g', "GUID",    "guid", "the local port, by its GUID"},
    {"priority",        'p', "N",       "sm_priority", "in the election, 0 (default) to 15"},
    {"Pconfig",         'P', "FILE",    "partition_config_file", "the partitions"},
    {"lmc",             'l', "N",       "lmc", "give each adapter port 2^N LIDs (default: as found)"},
    {"subnet_prefix",   0,   "PREFIX",  "subnet_prefix", "the upper half of every GID (default: as found)"},
    {"routing_engine",  'R', "NAMES",   "routing_engine", "auto (default), tree, graph, file, or one of OpenSM's"},
    {"root_guid_file",  'a', "FILE",    "root_guid_file", "the switches at the top of a tree"},
    {"lfts_file",       'U', "FILE",    "lfts_file", "the tables for the file engine"},
    {"qos",             'Q', NULL,      "qos", "program the lanes, and apply the QoS policy"},
    {"qos_policy_file", 'Y', "FILE",    "qos_policy_file", "the QoS policy"},
    {"node-name-map",   0,   "FILE",    "node_name_map_name", "names for nodes"},
    {"sweep",           's', "SECONDS", "sweep_interval", "between checks of every switch (10; 0 for never)"},
    {"daemon",          'B', NULL,      "daemon", "go into the background once started"},

    {"smkey",              'k', "KEY",  "sm_key", NULL},
    {"sm_sl",              0,   "SL",   "sm_sl", NULL},
    {"inactive",           'I', NULL,   "sm_inactive", NULL},
    {"no_part_enforce",    'N', NULL,   "no_partition_enforcement", NULL},
    {"part_enforce",       'Z', "WAYS", "part_enforce", NULL},
    {"allow_both_pkeys",   'W', NULL,   "allow_both_pkeys", NULL},
    {"congestion_control", 0,   NULL,   "congestion_control", NULL},
    {"cc_key",             0,   "KEY",  "cc_key", NULL},
    {"prefix_routes_file", 0,   "FILE", "prefix_routes_file", NULL},
    {"reassign_lids",      'r', NULL,   "reassign_lids", NULL},
    {"consolidate_ipv6_snm_req", 0, NULL, "consolidate_ipv6_snm_req", NULL},

    /* These are named as ignored, as in the file. */
    {"ucast_cache",     'A', NULL,    "use_ucast_cache", NULL},
    {"connect_roots",   'z', NULL,    "connect_roots", NULL},
    {"honor_guid2lid",  'x', NULL,    "honor_guid2lid_file", NULL},
    {"stay_on_fatal",   'y', NULL,    "exit_on_fatal", NULL},
    {"erase_log_file",  'e', NULL,    "accum_log_file", NULL},
    {"verbose",         'v', NULL,    "log_flags", NULL},
    {"V",               'V', NULL,    "log_flags", NULL},
    {"D",               'D', "FLAGS", "log_flags", NULL},
    {"log_limit",       'L', "MB",    "log_max_size", NULL},
    {"log_prefix",      0,   "TEXT",  "log_prefix", NULL},
    {"dump_files_dir",  0,   "DIR",   "dump_files_dir", NULL},
    {"sadb_file",       'S', "FILE",  "sa_db_file", NULL},
    {"console",         'q', "KIND",  "console", NULL},
    {"perfmgr",         0,   NULL,    "perfmgr", NULL},
    {"timeout",         't', "MS",    "transaction_timeout", NULL},
    {"retries",         0,   "N",     "transaction_retries", NULL},
    {"maxsmps",         'n', "N",     "max_wire_smps", NULL},
    {"cn_guid_file",    'u', "FILE",  "cn_guid_file", NULL},
    {"io_guid_file",    'G', "FILE",  "io_guid_file", NULL},
    {"max_reverse_hops", 'H', "N",    "max_reverse_hops", NULL},
    {"guid_routing_order_file", 'X', "FILE", "guid_routing_order_file", NULL},
    {"port-shifting",   0,   NULL,    "port_shifting", NULL},
    {"scatter-ports",   0,   "SEED",  "scatter_ports", NULL},
    /* clang-format on */
};

static const char *keep(struct sm_flags *flags, char *text)
{
    ARRAY_PUSH(flags->texts, text);
    return text;
}

/* The flag's `least` is its row in the table. */
static bool take_option_flag(const struct flag *flag, const char *text, struct error *error)
{
    (void)error;
    struct sm_flags *flags = flag->target;
    const char *origin = keep(flags, alloc_printf("--%s", flag->name));
    ARRAY_PUSH(flags->source.overrides, (struct config_override){option_flags[flag->least].option,
                                                                 text ? text : "TRUE", origin});
    return true;
}

static bool take_any_option(const struct flag *flag, const char *text, struct error *error)
{
    struct sm_flags *flags = flag->target;
    int length = (int)strcspn(text, "= ");
    if (!length || !text[length])
        return FAIL(error, ERROR_INPUT, "expected NAME=VALUE");
    const char *name = keep(flags, alloc_printf("%.*s", length, text));
    const char *origin = keep(flags, alloc_printf("--option %s", name));
    ARRAY_PUSH(flags->source.overrides, (struct config_override){name, text + length + 1, origin});
    return true;
}

void sm_flags_parse(struct sm_flags *flags, int argc, char **argv)
{
    struct manager_options *options = &flags->options;
    bool once = false;
    bool dry_run = false;
    const struct flag own[] = {
        FLAG_SWITCH("once", 'o', "bring the fabric up, report and exit", &once),
        FLAG_SWITCH("dry-run", 0, "report what would change, and change nothing", &dry_run),
        FLAG_JSON(&flags->json),
        CONNECTION_FLAGS(&flags->connection, 0),
        KEYS_FLAG(&flags->connection),
        FLAG_STRING("state", 0, "DIR", "where its state is stored (" STATE_ROOT "/PORT_GUID)",
                    &flags->state),
        FLAG_STRING("guid2lid", 0, "FILE", "OpenSM's LIDs, read while none are stored",
                    &options->guid2lid),
        FLAG_STRING("log_file", 'f', "FILE", "append the log to it, not to standard error",
                    &flags->log_file),
        FLAG_STRING("pidfile", 'J', "FILE", "write the process ID to it", &flags->pid_file),
        FLAG_STRING("listen", 0, "HOST:PORT", "serve its own Prometheus metrics at /metrics",
                    &flags->listen),
        FLAG_STRING("config", 'F', "FILE", "the options (" OPENSM_FOLDER "/opensm.conf)",
                    &flags->source.config_file),
        {"option", 0, "NAME=VALUE", "overrule any one of them", take_any_option, flags, 0, 0},
        FLAG_SWITCH("print-config", 0, "check the files, list every option and exit",
                    &flags->print_config),
    };
    struct flag all[COUNT_OF(own) + COUNT_OF(option_flags) + 1] = {FLAGS_END};
    memcpy(all, own, sizeof own);
    for (size_t i = 0; i < COUNT_OF(option_flags); i++) {
        const struct option_flag *row = &option_flags[i];
        all[COUNT_OF(own) + i] = (struct flag){row->name,        row->letter, row->value, row->help,
                                               take_option_flag, flags,       i,          0};
    }
    command_parse(&command_sm, all, argc, argv, 0, 0);

    options->mode = dry_run ? MANAGE_DRY_RUN : once ? MANAGE_ONCE : MANAGE_ALWAYS;
    options->engine.window = (unsigned)flags->connection.window;
    options->key_file = flags->connection.key_file;
    options->source = &flags->source;
    flags->source.default_folder =
        connection_is_simulated(&flags->connection) ? NULL : OPENSM_FOLDER;
}

void sm_flags_free(struct sm_flags *flags)
{
    FOR_EACH (text, flags->texts)
        free(*text);
    ARRAY_FREE(flags->texts);
    ARRAY_FREE(flags->source.overrides);
}
