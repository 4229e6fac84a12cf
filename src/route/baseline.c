/* The text holds only what was planned for, and loading plans again:
 *
 *   ibweave baseline 1 ENGINE LMC
 *   GUID PORTS [root] ENTRY...     one line a switch, by rising GUID
 *   end
 *
 * An entry is a port number, for a host, or PORT>SWITCH:PORT@MEGABITS, switches counted from 0. */
#include "route/baseline.h"

#include <inttypes.h>

#include "fabric/cursor.h"
#include "fabric/lids.h"
#include "route/plan.h"

enum { FORMAT = 1 };

void baseline_save(const struct baseline *baseline, struct buffer *text)
{
    const struct mesh *mesh = &baseline->mesh;
    buffer_printf(text, "ibweave baseline %d %s %u\n", FORMAT, route_engine_name(baseline->wanted),
                  baseline->lmc);
    for (uint32_t s = 0; s < mesh->switches.count; s++) {
        buffer_printf(text, "0x%016" PRIx64 " %u", mesh->switches.at[s].guid,
                      mesh->switches.at[s].port_count);
        if (baseline->is_root && baseline->is_root[s])
            buffer_add_string(text, " root");
        for (uint32_t i = baseline->first_host[s]; i < baseline->first_host[s + 1]; i++)
            buffer_printf(text, " %u", baseline->host_ports.at[i]);
        FOR_CHANNELS (c, mesh, s) {
            const struct channel *channel = &mesh->channels.at[c];
            buffer_printf(text, " %u>%u:%u@%u", channel->port, channel->to, channel->far_port,
                          channel->megabits);
        }
        buffer_add_char(text, '\n');
    }
    buffer_add_string(text, "end\n");
}

static bool take_in_range(const char **cursor, uint32_t least, uint32_t most, uint32_t *value)
{
    return take_decimal(cursor, value) && *value >= least && *value <= most;
}

static bool take_line_end(const char **cursor)
{
    take_char(cursor, '\r');
    return take_char(cursor, '\n');
}

static bool take_title(const char **cursor, struct baseline *plan)
{
    uint32_t format;
    uint32_t lmc;
    take_word(cursor, "\xef\xbb\xbf");
    if (!take_word(cursor, "ibweave baseline") || !take_in_range(cursor, FORMAT, FORMAT, &format))
        return false;
    while (!take_word(cursor, route_engine_name(plan->wanted)))
        if (plan->wanted++ == ROUTE_SAFE)
            return false;
    if (!take_in_range(cursor, 0, LMC_MAX, &lmc))
        return false;
    plan->lmc = (uint8_t)lmc;
    return take_line_end(cursor);
}

static bool take_channel(const char **cursor, struct mesh *mesh, uint32_t port)
{
    uint32_t to, far_port, megabits;
    if (!take_in_range(cursor, 0, FABRIC_MAX_SWITCHES, &to) || !take_char(cursor, ':') ||
        !take_in_range(cursor, 1, MAX_PORTS, &far_port) || !take_char(cursor, '@') ||
        !take_in_range(cursor, 1, UINT32_MAX - 1, &megabits))
        return false;
    mesh_add_channel(mesh, (struct channel){.to = (uint16_t)to,
                                            .port = (uint8_t)port,
                                            .far_port = (uint8_t)far_port,
                                            .megabits = megabits});
    return true;
}

static bool take_switch(const char **cursor, struct baseline *plan)
{
    struct mesh *mesh = &plan->mesh;
    uint64_t guid;
    uint32_t port_count;
    uint64_t last_guid =
        mesh->switches.count ? mesh->switches.at[mesh->switches.count - 1].guid : 0;
    if (mesh->switches.count == FABRIC_MAX_SWITCHES || !take_hex(cursor, &guid) ||
        guid < last_guid || !take_in_range(cursor, 0, MAX_PORTS, &port_count))
        return false;
    mesh_add_switch(mesh, guid, (uint8_t)port_count);
    if (take_word(cursor, "root")) {
        plan->is_root = plan->is_root ? plan->is_root : NEW_ARRAY(bool, FABRIC_MAX_SWITCHES);
        plan->is_root[mesh->switches.count - 1] = true;
    }
    bool is_taken[MAX_PORTS + 1] = {0};
    while (!take_line_end(cursor)) {
        uint32_t port;
        if (!take_in_range(cursor, 1, port_count, &port) || is_taken[port])
            return false;
        is_taken[port] = true;
        if (!take_char(cursor, '>'))
            ARRAY_PUSH(plan->host_ports, (uint8_t)port);
        else if (!take_channel(cursor, mesh, port))
            return false;
    }
    plan->first_host[mesh->switches.count] = plan->host_ports.count;
    return plan->host_ports.count <= LID_MAX_UNICAST;
}

static bool parse(struct baseline *plan, const char *at, struct error *error)
{
    if (!take_title(&at, plan))
        return FAIL(error, ERROR_INPUT, "it is no baseline of format %d", FORMAT);
    for (unsigned line = 2; !take_word(&at, "end"); line++)
        if (!take_switch(&at, plan))
            return FAIL(error, ERROR_INPUT, "line %u is damaged or missing", line);
    if (!mesh_finish(&plan->mesh))
        return FAIL(error, ERROR_INPUT, "the two ends of a link disagree");
    return true;
}

struct baseline *baseline_load(const char *text, size_t length, struct error *error)
{
    struct baseline *plan = NEW(struct baseline);
    struct buffer terminated = {0};
    buffer_add(&terminated, text, length);
    plan->first_host = NEW_ARRAY(uint32_t, FABRIC_MAX_SWITCHES + 1);
    bool parsed = parse(plan, terminated.bytes, error);
    buffer_free(&terminated);
    if (!parsed) {
        baseline_free(plan);
        return NULL;
    }
    plan_routes(plan, 0);
    return plan;
}
