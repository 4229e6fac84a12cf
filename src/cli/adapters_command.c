#include "cli/connection.h"
#include "diagnose/storage.h"
#include "host/limits.h"
#include "host/netlink.h"
#include "host/report.h"
#include "wire/print.h"

struct options {
    struct connection connection;
    const char *sysfs;
    bool storage;
    bool limits;
    bool json;
};

static void out_target(struct out *out, const struct fabric *fabric,
                       const struct storage_target *target)
{
    const struct port *port = &fabric->ports.at[target->port];
    out_object(out, NULL);
    out_string(out, "node", node_title(port_node(fabric, port)));
    out_guid(out, "port_guid", port->guid);
    out_uint(out, "lid", port->lid);
    out_uint(out, "slot", target->slot);
    wire_print(out, &io_controller_layout, &target->profile, WIRE_ALL_COMPONENTS, WIRE_HIDE_KEYS);
    out_table(out, "services");
    FOR_EACH (service, target->services) {
        out_object(out, NULL);
        wire_print(out, &service_entry_layout, service, WIRE_ALL_COMPONENTS, WIRE_HIDE_KEYS);
        out_end(out);
    }
    out_end(out);
    out_end(out);
}

static int report_storage(const struct storage *storage, const struct fabric *fabric, bool json)
{
    struct out *out = report_open(json);
    out_object(out, NULL);
    out_list(out, "targets");
    FOR_EACH (target, storage->targets)
        out_target(out, fabric, target);
    out_end(out);
    out_uint(out, "count", storage->targets.count);
    out_end(out);
    int status = report_close(out, storage->gaps.list.count ? ERROR_FAULT : 0);
    FOR_EACH (gap, storage->gaps.list)
        say("incomplete: %s", gap->text);
    return status;
}

static int list_storage(struct options *options)
{
    struct query *query = &options->connection.query;
    struct storage storage;
    struct error error;
    if (!connection_query(&options->connection, true, &error))
        return complain(&error);
    int status = storage_find(&storage, query, &error)
                     ? report_storage(&storage, &query->scan.fabric, options->json)
                     : complain(&error);
    storage_free(&storage);
    connection_close(&options->connection);
    return status;
}

static int report_adapters(const struct adapters *adapters, const struct options *options)
{
    const char *only = options->connection.adapter;
    bool is_degraded = false;
    struct out *out = report_open(options->json);
    out_object(out, NULL);
    out_list(out, "adapters");
    FOR_EACH (adapter, adapters->list) {
        if (only && strcmp(adapter->name.text, only) != 0)
            continue;
        out_object(out, NULL);
        adapter_out(out, adapter, options->limits || options->json);
        out_end(out);
        is_degraded |= adapter_link_is_degraded(adapter);
    }
    out_end(out);
    out_end(out);
    return report_close(out, is_degraded ? ERROR_FAULT : 0);
}

static bool find_adapters(struct adapters *adapters, const struct options *options,
                          struct error *error)
{
    const char *folder = options->sysfs ? options->sysfs : ADAPTERS_SYSFS;
    const char *only = options->connection.adapter;
    bool is_listed = adapters_read(adapters, folder, error);
    if (is_listed && !adapters->list.count)
        error_set(error, ERROR_INPUT, "%s holds no adapter%s", folder,
                  options->sysfs ? ": expected a copy of " ADAPTERS_SYSFS : "");
    if (!adapters->list.count && !options->sysfs) {
        error_prefix(error, "this machine has no RDMA adapter, or its driver is not loaded");
        error->kind = ERROR_UNREACHABLE;
    }
    if (!adapters->list.count)
        return false;
    return !only || adapters_find(adapters, only) ||
           FAIL(error, ERROR_INPUT, "%s holds no adapter \"%s\"", folder, only);
}

static int list_adapters(const struct options *options)
{
    struct adapters adapters;
    struct error error;
    bool found = find_adapters(&adapters, options, &error);
    /* A copy is of another machine, or of another time. */
    if (found && !options->sysfs) {
        adapters_ask_resources(&adapters);
        adapters_ask_eswitch(&adapters);
        adapters_ask_limits(&adapters);
    }
    int status = found ? report_adapters(&adapters, options) : complain(&error);
    adapters_free(&adapters);
    return status;
}

static int run(int argc, char **argv)
{
    struct options options = {0};
    const struct flag flags[] = {
        FLAG_STRING("sysfs", 0, "DIR", "read a copy of " ADAPTERS_SYSFS, &options.sysfs),
        FLAG_SWITCH("limits", 0, "show how much of each resource they offer", &options.limits),
        FLAG_SWITCH("storage", 0, "list the fabric's storage targets instead", &options.storage),
        QUERY_FLAGS(&options.connection),
        FLAG_JSON(&options.json),
        FLAGS_END,
    };
    command_parse(&command_adapters, flags, argc, argv, 0, 0);
    if (options.storage ? options.sysfs != NULL : options.connection.source != NULL) {
        say("--fabric goes with --storage, and --sysfs without it");
        return ERROR_INPUT;
    }
    return options.storage ? list_storage(&options) : list_adapters(&options);
}

const struct command command_adapters = {
    .name = "adapters",
    .arguments = "[--sysfs DIR | --storage] [FLAG]...",
    .summary = "Show this machine's adapters, or the fabric's storage targets",
    .details = "The part number and the eswitch mode are shown to root only.\n"
               "Exit status: 0 all is well, 1 a PCIe link is below its adapter's capability,\n"
               "2 bad input, 3 no adapter.",
    .example = "ibweave adapters -C mlx5_0 --limits",
    .run = run,
};
