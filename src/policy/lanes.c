#include "policy/lanes.h"

#include "policy/pairs.h"

enum { VL_DROP = 15, WEIGHTS_PER_TABLE = 2 * VL_WEIGHTS_PER_BLOCK };

/* OpenSM's, so that `qos TRUE` alone means what it meant there. */
#define DEFAULT_MAP "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,7"
#define DEFAULT_HIGH "0:4,1:0,2:0,3:0,4:0,5:0,6:0,7:0,8:0,9:0,10:0,11:0,12:0,13:0,14:0"
#define DEFAULT_LOW "0:0,1:4,2:4,3:4,4:4,5:4,6:4,7:4,8:4,9:4,10:4,11:4,12:4,13:4,14:4"

static const struct setting *chosen(const struct setting *own, const struct setting *fallback)
{
    return own->given ? own : fallback;
}

static bool read_map(struct sl_to_vl *map, const struct setting *setting, struct error *error)
{
    static const struct pair_form form = {"a lane", {VL_DROP, 0}, SL_COUNT};
    struct pair pairs[SL_COUNT];
    unsigned count = pairs_read(setting->given ? setting->text : DEFAULT_MAP, &form, pairs, error);
    for (unsigned sl = 0; sl < count; sl++)
        sl_to_vl_set_vl(map, sl, pairs[sl].first);
    return count || setting_blame(setting, error);
}

static bool read_weights(struct vl_arbitration *blocks, const struct setting *setting,
                         const char *preset, struct error *error)
{
    static const struct pair_form form = {"VL:WEIGHT", {VL_DROP - 1, UINT8_MAX}, WEIGHTS_PER_TABLE};
    struct pair pairs[WEIGHTS_PER_TABLE];
    unsigned count = pairs_read(setting->given ? setting->text : preset, &form, pairs, error);
    for (unsigned i = 0; i < count; i++) {
        struct vl_weight *entry =
            vl_arbitration_edit_entry(&blocks[i / VL_WEIGHTS_PER_BLOCK], i % VL_WEIGHTS_PER_BLOCK);
        vl_weight_set_vl(entry, pairs[i].first);
        vl_weight_set_weight(entry, pairs[i].second);
    }
    return count || setting_blame(setting, error);
}

/* The least setting that has so many lanes; 0 stands for all. */
static uint8_t vls_holding(uint64_t lanes)
{
    uint8_t vls = VLS_1;
    while (vls < VLS_15 && (!lanes || 1U << (vls - 1) < lanes))
        vls++;
    return vls;
}

bool lanes_read(struct lanes lanes[LANE_TARGET_COUNT], const struct config *config,
                struct error *error)
{
    const struct lane_settings *any = &config->lanes[LANES_ANY];
    for (enum lane_target target = LANES_ANY; target < LANE_TARGET_COUNT; target++) {
        const struct lane_settings *own = &config->lanes[target];
        struct lanes *read = &lanes[target];
        *read = (struct lanes){
            .high_limit = (uint8_t)chosen(&own->high_limit, &any->high_limit)->number,
            .most_vls =
                vls_holding(own->max_vls.number ? own->max_vls.number : any->max_vls.number),
        };
        if (!read_map(&read->map, chosen(&own->sl2vl, &any->sl2vl), error) ||
            !read_weights(read->arbitration + ARBITRATION_LOW,
                          chosen(&own->vlarb_low, &any->vlarb_low), DEFAULT_LOW, error) ||
            !read_weights(read->arbitration + ARBITRATION_HIGH,
                          chosen(&own->vlarb_high, &any->vlarb_high), DEFAULT_HIGH, error))
            return false;
    }
    return true;
}

enum lane_target lane_target_of(const struct fabric *fabric, const struct port *port)
{
    const struct node *node = port_node(fabric, port);
    if (node_is_switch(node))
        return port->number ? LANES_SWE : LANES_SW0;
    return node->type == NODE_ROUTER ? LANES_RTR : LANES_CA;
}

static unsigned fold(unsigned vl, const struct port_info *port)
{
    unsigned vls = port_info_operational_vls(port);
    return vl == VL_DROP ? vl : vl & ((1U << (vls ? vls - 1 : 0)) - 1);
}

struct sl_to_vl lanes_map_for(const struct lanes *lanes, const struct port_info *port)
{
    struct sl_to_vl map = lanes->map;
    for (unsigned sl = 0; sl < SL_COUNT; sl++)
        sl_to_vl_set_vl(&map, sl, fold(sl_to_vl_vl(&map, sl), port));
    return map;
}

unsigned lanes_arbitration_for(const struct lanes *lanes, const struct port_info *port,
                               unsigned block, struct vl_arbitration *table)
{
    unsigned room = block < ARBITRATION_HIGH ? port_info_vl_arbitration_low_cap(port)
                                             : port_info_vl_arbitration_high_cap(port);
    unsigned first = block % 2 * VL_WEIGHTS_PER_BLOCK;
    unsigned count = 0;
    *table = (struct vl_arbitration){0};
    for (; count < VL_WEIGHTS_PER_BLOCK && first + count < room; count++) {
        struct vl_weight *entry = vl_arbitration_edit_entry(table, count);
        *entry = *vl_arbitration_entry(&lanes->arbitration[block], count);
        vl_weight_set_vl(entry, fold(vl_weight_vl(entry), port));
    }
    return count;
}
