#include <inttypes.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "cli/connection.h"
#include "diagnose/reads.h"
#include "diagnose/tables.h"
#include "fabric/names.h"
#include "fabric/table_file.h"
#include "fabric/write.h"
#include "health/checks.h"
#include "route/tiers.h"
#include "wire/words.h"

enum format {
    FORMAT_TOPOLOGY,
    FORMAT_PORTS,
    FORMAT_LINKS,
    FORMAT_DOT,
    FORMAT_SLURM,
    FORMAT_ROUTES,
    FORMAT_COUNT
};

struct options {
    enum format format; /* FORMAT_COUNT until one is chosen */
    const char *pattern;
    bool json;
};

static bool flag_format(const struct flag *flag, const char *text, struct error *error)
{
    static const char *const names[FORMAT_COUNT] = {"topology", "ports", "links",
                                                    "dot",      "slurm", "routes"};
    enum format *format = flag->target;
    for (*format = 0; *format < FORMAT_COUNT; ++*format)
        if (strcasecmp(text, names[*format]) == 0)
            return true;
    return FAIL(error, ERROR_INPUT,
                "the formats are topology, ports, links, dot, slurm and routes");
}

static void out_nodes(struct out *out, const struct fabric *fabric)
{
    uint16_t *tiers = tiers_find(fabric);
    out_table(out, "nodes");
    FOR_EACH (node, fabric->nodes) {
        out_object(out, NULL);
        out_string(out, "name", node_title(node));
        out_string(out, "description", node->description);
        out_guid(out, "guid", node_guid(node));
        out_string(out, "type", words_name(WIRE_NODE_TYPE, node->type));
        out_uint(out, "ports", node->port_count);
        out_uint(out, "level", node_is_switch(node) ? tiers[node->switch_index] : 0);
        out_hex(out, "vendor_id", node_info_vendor_id(&node->info), 6);
        out_hex(out, "device_id", node_info_device_id(&node->info), 4);
        out_guid(out, "system_guid", node_info_system_image_guid(&node->info));
        out_end(out);
    }
    out_end(out);
    free(tiers);
}

static void out_side(struct out *out, const char *const keys[5], const struct fabric *fabric,
                     const struct port *port, bool with_guids)
{
    out_string(out, keys[0], node_title(port_node(fabric, port)));
    out_uint(out, keys[1], port->number);
    out_uint(out, keys[2], port_end(fabric, port)->lid);
    if (with_guids) {
        out_guid(out, keys[3], node_guid(port_node(fabric, port)));
        out_guid(out, keys[4], port_end(fabric, port)->guid);
    }
}

/* Each link once, from the switch's side. */
static void out_links(struct out *out, const struct fabric *fabric, bool with_guids)
{
    static const char *const near[] = {"node", "port", "lid", "guid", "port_guid"};
    static const char *const far[] = {"peer", "peer_port", "peer_lid", "peer_guid",
                                      "peer_port_guid"};
    out_table(out, "links");
    FOR_EACH (port, fabric->ports) {
        const struct port *peer = port_peer(fabric, port);
        if (!peer ||
            (port_is_end(fabric, port) == port_is_end(fabric, peer) ? port > peer
                                                                    : port_is_end(fabric, port)))
            continue;
        out_object(out, NULL);
        out_side(out, near, fabric, port, with_guids);
        out_side(out, far, fabric, peer, with_guids);
        out_string(out, "rate", rate_name(port->width, port->speed).text);
        out_string(out, "state", link_state_word(fabric, port));
        out_end(out);
    }
    out_end(out);
}

static void add_header(struct buffer *text, const struct fabric *fabric)
{
    const struct port *origin = &fabric->ports.at[fabric->origin];
    char date[32];
    buffer_printf(text, "#\n# Topology file: generated on %s#\n",
                  ctime_r(&(time_t){time(NULL)}, date));
    buffer_printf(text, "# Initiated from node %016" PRIx64 " port %016" PRIx64 "\n",
                  node_guid(port_node(fabric, origin)), origin->guid);
}

static int add_slurm(struct buffer *text, const struct fabric *fabric, const uint16_t *tiers,
                     const char *pattern)
{
    struct slurm_summary summary = write_slurm(text, fabric, tiers, pattern);
    if (summary.unnamed)
        say("%u adapter(s) left out: their descriptions hold no host name. A node name map can "
            "give them one",
            summary.unnamed);
    if (!summary.hosts)
        say("no host on a switch%s", pattern ? " has an adapter whose name matches --match" : "");
    return summary.hosts ? 0 : ERROR_FAULT;
}

static int print_file(const struct fabric *fabric, const struct options *options)
{
    struct buffer text = {0};
    uint16_t *tiers = options->format >= FORMAT_DOT ? tiers_find(fabric) : NULL;
    int status = 0;
    if (options->format == FORMAT_TOPOLOGY) {
        add_header(&text, fabric);
        write_topology(&text, fabric);
    } else if (options->format == FORMAT_PORTS) {
        write_port_list(&text, fabric);
    } else if (options->format == FORMAT_DOT) {
        write_dot(&text, fabric, tiers);
    } else {
        status = add_slurm(&text, fabric, tiers, options->pattern);
    }
    fwrite(buffer_string(&text), 1, text.length, stdout);
    buffer_free(&text);
    free(tiers);
    return status;
}

static void print_routes(struct query *query, struct findings *gaps)
{
    struct tables tables;
    bool *unread = NEW_ARRAY(bool, query->scan.fabric.switches.count);
    read_switch_tables(&tables, unread, query, gaps);
    progress_end();
    table_file_write(stdout, &query->scan.fabric, &tables);
    tables_free(&tables);
    free(unread);
}

static int report(struct query *query, const struct options *options)
{
    const struct scan *scan = &query->scan;
    struct findings gaps = {0};
    if (options->format == FORMAT_ROUTES)
        print_routes(query, &gaps);
    check_reach(&gaps, scan);
    findings_sort(&gaps);
    int status = gaps.list.count ? ERROR_FAULT : 0;

    struct out *out = report_open(options->json);
    if (options->format == FORMAT_LINKS) {
        out_object(out, NULL);
        if (options->json) {
            out_bool(out, "complete", !status);
            findings_out(out, &gaps, &scan->fabric, UINT32_MAX, true);
            out_nodes(out, &scan->fabric);
        }
        out_links(out, &scan->fabric, options->json);
        out_end(out);
    } else if (options->format != FORMAT_ROUTES) {
        status |= print_file(&scan->fabric, options);
    }
    status = report_close(out, status);
    FOR_EACH (gap, gaps.list)
        say("incomplete: %s", gap->text);
    findings_free(&gaps);
    return status;
}

static bool settle_format(struct options *options, struct error *error)
{
    if (options->format == FORMAT_COUNT)
        options->format = options->json || isatty(STDOUT_FILENO) ? FORMAT_LINKS : FORMAT_TOPOLOGY;
    if (options->json && options->format != FORMAT_LINKS)
        return FAIL(error, ERROR_INPUT, "--json is a format of its own: leave --format out");
    if (options->pattern && options->format != FORMAT_SLURM)
        return FAIL(error, ERROR_INPUT, "--match goes with --format slurm");
    return true;
}

static int run(int argc, char **argv)
{
    struct connection connection = {0};
    struct options options = {.format = FORMAT_COUNT};
    const struct flag flags[] = {
        {"format", 0, "FORMAT", "topology, ports, links, dot, slurm or routes", flag_format,
         &options.format, 0, 0},
        FLAG_STRING("match", 0, "PATTERN",
                    "slurm: count only adapters so named, such as '* mlx5_0'", &options.pattern),
        QUERY_FLAGS(&connection),
        FLAG_JSON(&options.json),
        FLAGS_END,
    };
    struct error error;
    command_parse(&command_discover, flags, argc, argv, 0, 0);
    if (!settle_format(&options, &error) ||
        !connection_query(&connection, options.format == FORMAT_ROUTES, &error))
        return complain(&error);
    bool scanned = read_topology(&connection.query, &error);
    progress_end();
    int status = scanned ? report(&connection.query, &options) : complain(&error);
    connection_close(&connection);
    return status;
}

const struct command command_discover = {
    .name = "discover",
    .arguments = "[--format FORMAT] [FLAG]...",
    .summary = "Show what is connected to what",
    .details = "topology  as ibnetdiscover writes it; the default when redirected\n"
               "ports     as ibnetdiscover -p writes it\n"
               "links     a table for people; the default on a terminal\n"
               "dot       a Graphviz drawing, by levels\n"
               "slurm     Slurm's topology.conf\n"
               "routes    the forwarding tables, as OpenSM's file engine loads them\n"
               "It needs no subnet manager. Exit status 1: something did not answer.",
    .example = "ibweave discover --fabric fattree2:4 --format links",
    .run = run,
};
