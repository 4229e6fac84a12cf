/* Each verb reads all its words, then acts, and then reports. */
#include "sim/fault_verbs.h"

#include "base/nearest.h"
#include "base/number.h"
#include "fabric/names.h"
#include "sim/counters.h"
#include "sim/faults.h"
#include "sim/link.h"
#include "wire/words.h"

enum { MOST_QUEUED = 1 << 16 };

#define FLAP_PERIOD SECOND
#define SHORTEST_FLAP_PERIOD MILLISECOND

static struct out *report(const struct order *order)
{
    out_object(order->out, NULL);
    out_string(order->out, "fault", order->verb);
    return order->out;
}

static bool done(const struct order *order)
{
    out_end(order->out);
    return true;
}

static void report_port(const struct order *order, const char *key, uint32_t port)
{
    const struct fabric *fabric = order->sim->fabric;
    out_string(order->out, key, port_name(fabric, &fabric->ports.at[port]).text);
}

static void report_link(const struct order *order, uint32_t index)
{
    const struct device_port *port = &order->sim->ports[index];
    report_port(order, "port", index);
    if (port->cable != NONE)
        report_port(order, "peer", port->cable);
    out_string(order->out, "state", words_name(WIRE_PORT_STATE, state_of(port)));
    if (link_is_up(order->sim, port))
        out_string(order->out, "rate",
                   rate_name(port_info_link_width_active(&port->info), port->speed).text);
}

static bool done_to_link(const struct order *order, uint32_t port)
{
    report(order);
    report_link(order, port);
    return done(order);
}

static bool done_to_node(const struct order *order, uint32_t node)
{
    out_string(report(order), "node", node_name(&order->sim->fabric->nodes.at[node]).text);
    return done(order);
}

static bool cut_or_plug(const struct order *order)
{
    uint32_t port;
    if (!order_cabled_port(order, order->words[0], &port))
        return false;
    (strcmp(order->verb, "cut") == 0 ? sim_cut : sim_plug)(order->sim, port);
    return done_to_link(order, port);
}

static bool flap(const struct order *order)
{
    uint32_t port;
    uint64_t times = 1, period = FLAP_PERIOD;
    const struct order_setting settings[] = {
        {"times", SETTING_NUMBER, &times, UINT32_MAX}, {"period", SETTING_TIME, &period, 0}, {0}};
    if (!order_cabled_port(order, order->words[0], &port) || !order_settings(order, 1, settings))
        return false;
    if (period < SHORTEST_FLAP_PERIOD)
        return FAIL(order->error, ERROR_INPUT, "the period must be at least 1ms");
    sim_flap(order->sim, port, (uint32_t)times, period);
    return done_to_link(order, port);
}

static bool read_rate(const char *word, enum link_width *width, enum link_speed *speed,
                      struct error *error)
{
    for (unsigned bit = WIDTH_1X; bit <= WIDTH_2X; bit *= 2) {
        if (names_alike(word, words_name(WIRE_WIDTH, bit))) {
            *width = bit;
            return true;
        }
    }
    for (unsigned each = SPEED_SDR; each < SPEED_COUNT; each++) {
        if (names_alike(word, link_speed_name(each))) {
            *speed = each;
            return true;
        }
    }
    return FAIL(error, ERROR_INPUT,
                "'%s' is no width (1x, 2x, 4x, 8x, 12x) and no speed (SDR, DDR, QDR, FDR10, FDR, "
                "EDR, HDR, NDR, XDR)",
                word);
}

static bool degrade(const struct order *order)
{
    uint32_t port;
    enum link_width width = 0;
    enum link_speed speed = SPEED_UNKNOWN;
    if (!order_cabled_port(order, order->words[0], &port))
        return false;
    for (unsigned i = 1; i < order->count; i++)
        if (!read_rate(order->words[i], &width, &speed, order->error))
            return false;
    sim_degrade(order->sim, port, width, speed);
    return done_to_link(order, port);
}

static bool swap(const struct order *order)
{
    uint32_t ports[2];
    if (!order_cabled_port(order, order->words[0], &ports[0]) ||
        !order_port(order, order->words[1], &ports[1]))
        return false;
    if (ports[0] == ports[1])
        return FAIL(order->error, ERROR_INPUT, "swap takes two different ports");
    sim_swap(order->sim, ports[0], ports[1]);
    out_list(report(order), "links");
    for (unsigned i = 0; i < 2; i++) {
        out_object(order->out, NULL);
        report_link(order, ports[i]);
        out_end(order->out);
    }
    out_end(order->out);
    return done(order);
}

struct planting {
    enum sim_counter counter;
    bool is_steady;
    uint64_t amount;
    double rate;
};

static bool read_planting(const struct order *order, const char *word, struct planting *planting)
{
    char name[NEAREST_MAX_NAME];
    const char *value = order_split(order, word, name, sizeof name);
    if (!value)
        return false;
    *planting = (struct planting){.counter = SIM_NO_COUNTER};
    struct nearest nearest = nearest_to(name);
    for (unsigned counter = SIM_NO_COUNTER + 1; counter < SIM_COUNTERS; counter++) {
        nearest_offer(&nearest, sim_counter_name(counter));
        if (names_alike(name, sim_counter_name(counter)))
            planting->counter = counter;
    }
    if (planting->counter == SIM_NO_COUNTER)
        return FAIL(order->error, ERROR_INPUT, "no counter '%s'%s", name, nearest_hint(&nearest));

    const char *unit = order_real(value, &planting->rate);
    planting->is_steady = unit && strcmp(unit, "/s") == 0;
    if (!planting->is_steady && !number_parse(value, &planting->amount))
        return FAIL(order->error, ERROR_INPUT, "%s takes a count or a rate such as 5/s, not '%s'",
                    name, value);
    return true;
}

static bool errors(const struct order *order)
{
    uint32_t port;
    struct planting plantings[FAULT_MAX_WORDS];
    if (!order_port(order, order->words[0], &port))
        return false;
    for (unsigned i = 1; i < order->count; i++)
        if (!read_planting(order, order->words[i], &plantings[i]))
            return false;

    uint64_t planted = 0;
    for (unsigned i = 1; i < order->count; i++) {
        if (plantings[i].is_steady)
            sim_count_steadily(order->sim, port, plantings[i].counter, plantings[i].rate);
        else
            sim_count(order->sim, port, plantings[i].counter, plantings[i].amount);
        planted |= UINT64_C(1) << plantings[i].counter;
    }
    report(order);
    report_port(order, "port", port);
    for (unsigned counter = 0; counter < SIM_COUNTERS; counter++)
        if (planted >> counter & 1)
            out_uint(order->out, sim_counter_name(counter), sim_counted(order->sim, port, counter));
    return done(order);
}

/* `on` undoes `mute` as well as `off`. */
static bool switch_node(const struct order *order)
{
    uint32_t node;
    if (!order_node(order, order->words[0], &node))
        return false;
    if (order->verb[0] == 'o')
        sim_power(order->sim, node, strcmp(order->verb, "on") == 0);
    sim_mute(order->sim, node, strcmp(order->verb, "mute") == 0);
    return done_to_node(order, node);
}

static bool rename_node(const struct order *order)
{
    uint32_t node;
    if (!order_node(order, order->words[0], &node))
        return false;
    if (strlen(order->words[1]) > DESCRIPTION_SIZE)
        return FAIL(order->error, ERROR_INPUT, "a description has at most %d bytes",
                    DESCRIPTION_SIZE);
    sim_describe(order->sim, node, order->words[1]);
    return done_to_node(order, node);
}

static bool require_adapter(const struct order *order, uint32_t node)
{
    const struct node *model = &order->sim->fabric->nodes.at[node];
    if (model->type != NODE_ADAPTER)
        return FAIL(order->error, ERROR_INPUT, "%s is no host", node_name(model).text);
    return true;
}

static bool storage(const struct order *order)
{
    uint32_t node;
    if (!order_node(order, order->words[0], &node) || !require_adapter(order, node))
        return false;
    sim_serve_storage(order->sim, node);
    return done_to_node(order, node);
}

static void report_time(const struct order *order, const char *key, uint64_t time)
{
    out_real(order->out, key, (double)time / MICROSECOND, 3);
}

static bool loss_or_duplicate(const struct order *order)
{
    double percent;
    if (!sim_parse_percent(order->words[0], &percent, order->error))
        return false;
    (strcmp(order->verb, "loss") == 0 ? sim_set_loss : sim_set_duplication)(order->sim, percent);
    out_real(report(order), "percent", percent, 4);
    return done(order);
}

static bool delay(const struct order *order)
{
    double percent;
    uint64_t longest = 10 * MILLISECOND;
    if (!sim_parse_percent(order->words[0], &percent, order->error) ||
        (order->count > 1 && !sim_parse_time(order->words[1], &longest, order->error)))
        return false;
    sim_set_delay(order->sim, percent, longest);
    out_real(report(order), "percent", percent, 4);
    report_time(order, "longest_us", longest);
    return done(order);
}

static bool timing(const struct order *order)
{
    struct sim_options times = order->sim->options;
    uint64_t queue = times.vl15_queue;
    const struct order_setting settings[] = {
        {"latency", SETTING_TIME, &times.hop_latency, 0},
        {"service", SETTING_TIME, &times.service_time, 0},
        {"queue", SETTING_NUMBER, &queue, MOST_QUEUED},
        {0},
    };
    if (!order_settings(order, 0, settings))
        return false;
    times.vl15_queue = (uint32_t)queue;
    sim_set_timing(order->sim, &times);
    report(order);
    report_time(order, "latency_us", times.hop_latency);
    report_time(order, "service_us", times.service_time);
    out_uint(order->out, "queue", queue);
    return done(order);
}

/* Returns the number of words that it took, or 0. */
static unsigned read_pattern(const struct order *order, struct sim_traffic *asked)
{
    const char *name = order->count ? order->words[0] : "uniform";
    if (names_alike(name, "uniform") || names_alike(name, "all-to-all")) {
        asked->pattern = names_alike(name, "uniform") ? SIM_UNIFORM : SIM_ALL_TO_ALL;
        return 1;
    }
    if (!names_alike(name, "many-to-one"))
        return FAIL(order->error, ERROR_INPUT,
                    "no pattern '%s': there are uniform, all-to-all, many-to-one HOST and off",
                    name);
    if (order->count < 2 || strchr(order->words[1], '='))
        return FAIL(order->error, ERROR_INPUT, "many-to-one needs the host to send to");
    uint32_t node;
    asked->pattern = SIM_MANY_TO_ONE;
    bool is_host = order_node(order, order->words[1], &node) && require_adapter(order, node);
    return is_host && order_cabled_port(order, order->words[1], &asked->target) ? 2 : 0;
}

static bool traffic(const struct order *order)
{
    struct sim_flow_totals totals = {0};
    struct sim_traffic asked = {.load = 50};
    uint64_t sl = 0;
    const struct order_setting settings[] = {
        {"load", SETTING_PERCENT, &asked.load, 0},
        {"sl", SETTING_NUMBER, &sl, SL_COUNT - 1},
        {"for", SETTING_TIME, &asked.duration, 0},
        {0},
    };
    if (order->count == 1 && names_alike(order->words[0], "off")) {
        sim_stop_traffic(order->sim);
    } else {
        unsigned taken = read_pattern(order, &asked);
        if (!taken || !order_settings(order, taken, settings))
            return false;
        asked.sl = (uint8_t)sl;
        totals = sim_start_traffic(order->sim, &asked);
    }
    out_uint(report(order), "flows", totals.flows);
    out_uint(order->out, "arriving", totals.arriving);
    out_real(order->out, "gigabits_per_second", totals.bytes_per_second * 8 / 1e9, 1);
    out_uint(order->out, "congested_ports", totals.congested_ports);
    return done(order);
}

/* clang-format off */
const struct fault_verb fault_verbs[] = {
    {"cut",       1, 1, cut_or_plug,       "PORT", "pull the cable out"},
    {"plug",      1, 1, cut_or_plug,       "PORT", "put it back"},
    {"flap",      1, 3, flap,              "PORT [times=N] [period=TIME]",
                                           "the link fails and recovers"},
    {"degrade",   2, 3, degrade,           "PORT [WIDTH] [SPEED]",
                                           "the cable carries at most this: 1x, EDR"},
    {"errors",    2, FAULT_MAX_WORDS - 1, errors, "PORT COUNTER=N[/s]...",
                                           "raise counters, once or steadily"},
    {"swap",      2, 2, swap,              "PORT PORT", "two cables change places"},
    {"off",       1, 1, switch_node,       "NODE", "cut the power"},
    {"on",        1, 1, switch_node,       "NODE", "boot, with every setting forgotten"},
    {"mute",      1, 1, switch_node,       "NODE", "links stay up, but it answers nothing"},
    {"unmute",    1, 1, switch_node,       "NODE", "it answers again"},
    {"rename",    2, 2, rename_node,       "NODE TEXT", "change its description"},
    {"storage",   1, 1, storage,           "HOST", "make it an SRP target"},
    {"loss",      1, 1, loss_or_duplicate, "PERCENT", "of packets vanish, at each link"},
    {"duplicate", 1, 1, loss_or_duplicate, "PERCENT", "of packets arrive twice"},
    {"delay",     1, 2, delay,             "PERCENT [TIME]", "of packets arrive up to TIME late"},
    {"timing",    0, 3, timing,            "[latency=TIME] [service=TIME] [queue=N]",
                                           "slow the links and the agents"},
    {"traffic",   0, 5, traffic,
     "uniform | all-to-all | many-to-one HOST | off [load=PERCENT] [sl=N] [for=TIME]",
                                           "flows that move the counters"},
    {0},
};
/* clang-format on */
