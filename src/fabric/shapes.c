#include "fabric/shapes.h"

#include <stdio.h>

#include "fabric/blueprint.h"
#include "fabric/cursor.h"

enum { MAX_SIZES = 4 };

/* Sizes are at most LID_MAX_UNICAST, so a product of MAX_SIZES of them fits 64 bits. */
struct sizes {
    uint32_t at[MAX_SIZES];
    unsigned count;
};

static bool at_least(uint32_t size, uint32_t least, const char *name, struct error *error)
{
    if (size < least)
        return FAIL(error, ERROR_INPUT, "%s must be at least %u", name, least);
    return true;
}

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Returns the first spine; the others follow it. */
static uint32_t plan_leaf_spine(struct blueprint *blueprint, const char *prefix, unsigned leaves,
                                unsigned half)
{
    uint32_t spines = blueprint->switches.count;
    for (unsigned i = 0; i < half; i++)
        blueprint_add_switch(blueprint, 0, "%sspine%02u", prefix, i);
    for (unsigned i = 0; i < leaves; i++) {
        uint32_t leaf = blueprint_add_switch(blueprint, half, "%sleaf%02u", prefix, i);
        for (unsigned spine = 0; spine < half; spine++)
            blueprint_cable(blueprint, leaf, spines + spine);
    }
    return spines;
}

static uint32_t plan_group(struct blueprint *blueprint, const char *kind, unsigned number,
                           unsigned half)
{
    char prefix[24];
    snprintf(prefix, sizeof prefix, "%s%02u-", kind, number);
    return plan_leaf_spine(blueprint, prefix, half, half);
}

static bool plan_fattree2(struct blueprint *blueprint, struct sizes sizes, struct error *error)
{
    uint32_t radix = sizes.at[0], half = radix / 2;
    if (!at_least(radix, 2, "RADIX", error) ||
        !blueprint_check_size(radix + half, (uint64_t)radix * half, radix, error))
        return false;
    plan_leaf_spine(blueprint, "", radix, half);
    return true;
}

static bool plan_fattree3(struct blueprint *blueprint, struct sizes sizes, struct error *error)
{
    uint32_t radix = sizes.at[0], half = radix / 2, pods = sizes.count > 1 ? sizes.at[1] : radix;
    uint64_t cores = (uint64_t)half * half;
    if (!at_least(radix, 2, "RADIX", error) || !at_least(pods, 1, "PODS", error) ||
        !blueprint_check_size(cores + UINT64_C(2) * half * pods, cores * pods,
                              larger(2 * half, pods), error))
        return false;
    for (unsigned core = 0; core < cores; core++)
        blueprint_add_switch(blueprint, 0, "core%04u", core);
    for (unsigned pod = 0; pod < pods; pod++) {
        uint32_t spines = plan_group(blueprint, "pod", pod, half);
        for (unsigned core = 0; core < cores; core++)
            blueprint_cable(blueprint, spines + core / half, core);
    }
    return true;
}

static bool plan_dragonfly(struct blueprint *blueprint, struct sizes sizes, struct error *error)
{
    uint32_t half = sizes.at[0] / 2, groups = sizes.at[1];
    if (!at_least(sizes.at[0], 2, "RADIX", error) || !at_least(groups, 2, "GROUPS", error))
        return false;
    uint64_t parallel = larger(1, half / (groups - 1));
    if (!blueprint_check_size(UINT64_C(2) * half * groups, (uint64_t)half * half * groups,
                              half + larger(half, parallel * (groups - 1)), error))
        return false;
    for (unsigned group = 0; group < groups; group++)
        plan_group(blueprint, "group", group, half);
    for (unsigned a = 0; a < groups; a++)
        for (unsigned b = a + 1; b < groups; b++)
            for (unsigned spine = 0; spine < half; spine++)
                for (unsigned i = 0; i < parallel; i++)
                    blueprint_cable(blueprint, 2 * half * a + spine, 2 * half * b + spine);
    return true;
}

static void plan_grid_switches(struct blueprint *blueprint, struct sizes sizes, uint32_t count)
{
    for (uint32_t index = 0; index < count; index++) {
        struct buffer name = {0};
        for (uint32_t axis = 1, stride = count; axis < sizes.count; axis++) {
            stride /= sizes.at[axis];
            buffer_printf(&name, "-%u", index / stride % sizes.at[axis]);
        }
        blueprint_add_switch(blueprint, sizes.at[0], "sw%s", buffer_string(&name));
        buffer_free(&name);
    }
}

/* Along each axis, a ring or else a cable between every two switches. */
static bool plan_grid(struct blueprint *blueprint, struct sizes sizes, bool rings,
                      struct error *error)
{
    uint64_t count = 1, radix = sizes.at[0];
    for (unsigned axis = 1; axis < sizes.count; axis++) {
        if (!at_least(sizes.at[axis], rings ? 2 : 1, "each of X, Y and Z", error))
            return false;
        count *= sizes.at[axis];
        radix += rings ? 2 : sizes.at[axis] - 1;
    }
    if (!blueprint_check_size(count, count * sizes.at[0], radix, error))
        return false;
    plan_grid_switches(blueprint, sizes, (uint32_t)count);
    for (uint32_t axis = 1, stride = (uint32_t)count; axis < sizes.count; axis++) {
        uint32_t size = sizes.at[axis];
        stride /= size;
        for (uint32_t index = 0; index < count; index++) {
            uint32_t place = index / stride % size, row = index - place * stride;
            for (uint32_t to = place + 1; to < (rings ? place + 2 : size); to++)
                blueprint_cable(blueprint, index, row + to % size * stride);
        }
    }
    return true;
}

static bool plan_torus(struct blueprint *blueprint, struct sizes sizes, struct error *error)
{
    return plan_grid(blueprint, sizes, true, error);
}

static bool plan_hyperx(struct blueprint *blueprint, struct sizes sizes, struct error *error)
{
    return plan_grid(blueprint, sizes, false, error);
}

/* Rings through all the switches: the first in order, which keeps them connected. */
static bool plan_random(struct blueprint *blueprint, struct sizes sizes, struct error *error)
{
    uint32_t hosts = sizes.at[0], count = sizes.at[1], rings = sizes.at[2] / 2;
    if (!at_least(count, 2, "SWITCHES", error) || !at_least(sizes.at[2], 2, "DEGREE", error) ||
        !blueprint_check_size(count, (uint64_t)count * hosts, hosts + 2 * rings, error))
        return false;
    uint32_t *ring = NEW_ARRAY(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        ring[i] = blueprint_add_switch(blueprint, hosts, "sw%04u", i);
    for (; rings > 0; rings--) {
        for (uint32_t i = 0; i < count; i++)
            blueprint_cable(blueprint, ring[i], ring[(i + 1) % count]);
        blueprint_shuffle(blueprint, ring, count);
    }
    free(ring);
    return true;
}

static const struct shape {
    const char *name;
    const char *form;
    unsigned fewest_sizes, most_sizes;
    bool (*plan)(struct blueprint *blueprint, struct sizes sizes, struct error *error);
} shapes[] = {
    {"fattree2", "RADIX", 1, 1, plan_fattree2},
    {"fattree3", "RADIX[:PODS]", 1, 2, plan_fattree3},
    {"dragonfly+", "RADIX:GROUPS", 2, 2, plan_dragonfly},
    {"torus", "HOSTS_PER_SWITCH:X[:Y[:Z]]", 2, 4, plan_torus},
    {"hyperx", "HOSTS_PER_SWITCH:X[:Y[:Z]]", 2, 4, plan_hyperx},
    {"random", "HOSTS_PER_SWITCH:SWITCHES:DEGREE", 3, 3, plan_random},
};

static const struct shape *take_shape(const char **cursor)
{
    for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        const char *at = *cursor;
        if (take_word(&at, shape->name) && (!*at || *at == ':' || *at == ',')) {
            *cursor = at;
            return shape;
        }
    }
    return NULL;
}

static bool take_sizes(const char **cursor, const struct shape *shape, struct sizes *sizes,
                       struct error *error)
{
    bool numbers = true;
    while (numbers && sizes->count < shape->most_sizes && take_char(cursor, ':')) {
        uint32_t *size = &sizes->at[sizes->count++];
        numbers = take_decimal(cursor, size);
        if (*size > LID_MAX_UNICAST)
            return FAIL(error, ERROR_INPUT,
                        "far too large: a subnet has %d LIDs, a switch %d ports", LID_MAX_UNICAST,
                        MAX_PORTS);
    }
    if (!numbers || sizes->count < shape->fewest_sizes || (**cursor && **cursor != ','))
        return FAIL(error, ERROR_INPUT, "this shape is written %s:%s", shape->name, shape->form);
    return true;
}

static bool take_percent(const char **cursor, double *percent)
{
    char *end;
    *percent = strtod(*cursor, &end);
    bool taken = end > *cursor && *percent >= 0 && *percent <= 100;
    *cursor = end;
    take_char(cursor, '%');
    return taken;
}

static bool take_option(const char **cursor, struct shape_options *options)
{
    if (take_word(cursor, "seed="))
        return take_number(cursor, &options->seed);
    if (take_word(cursor, "cut-links="))
        return take_percent(cursor, &options->cut_link_percent);
    if (take_word(cursor, "cut-switches="))
        return take_number(cursor, &options->cut_switches);
    if (take_word(cursor, "stray-hosts="))
        return take_number(cursor, &options->stray_hosts);
    options->sharp = take_word(cursor, "sharp");
    return options->sharp;
}

static bool parse_options(const char *at, struct shape_options *options, struct error *error)
{
    while (take_char(&at, ',')) {
        const char *option = at;
        if (!take_option(&at, options) || (*at && *at != ','))
            return FAIL(error, ERROR_INPUT,
                        "\"%.*s\" is not one of seed=N, cut-links=PERCENT (0 to 100), "
                        "cut-switches=N, stray-hosts=N and sharp",
                        (int)strcspn(option, ","), option);
    }
    return true;
}

bool shape_is_named(const char *text)
{
    return take_shape(&text) != NULL;
}

bool shape_build(struct fabric *fabric, const char *text, struct error *error)
{
    const char *at = text;
    const struct shape *shape = take_shape(&at);
    struct sizes sizes = {0};
    struct shape_options options = {.seed = 1};
    bool built = take_sizes(&at, shape, &sizes, error) && parse_options(at, &options, error);
    if (built) {
        struct blueprint blueprint = {.random = {options.seed}};
        built = shape->plan(&blueprint, sizes, error) &&
                blueprint_build(&blueprint, &options, fabric, error);
        blueprint_free(&blueprint);
    }
    if (!built)
        error_prefix(error, "%s", text);
    return built;
}

void shapes_list(struct buffer *text)
{
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        buffer_printf(text, "%s%s:%s", i ? ", " : "", shapes[i].name, shapes[i].form);
}
