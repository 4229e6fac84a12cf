/* The records whose contents are read from the devices on demand. */
#include "sa/readings.h"

enum { LOW_PRIORITY_BLOCK = 1, HIGH_PRIORITY_BLOCK = 3, LAST_ARBITRATION_BLOCK = 4 };

/* The fields that say which attribute it is are matched first, so that only those are read. */
static unsigned begin_with_address(struct query *query, uint64_t address)
{
    query_choose_ends(query);
    query_match_except(query, ~address);
    /* The LID is component 0. */
    wire_match_compile(&query->content, query->kind->layout, query->record,
                       query->mask & ~(address | 1), 0);
    return 0;
}

struct source {
    const struct port *port;
    uint16_t attribute;
    uint32_t modifier;
};

/* `contents` is the last field of the record. */
static void read_and_offer(struct query *query, void *record, void *contents, struct source source)
{
    query->work++;
    if (!wire_matches(&query->match, record))
        return;
    const void *data = readings_get(query, source.port, source.attribute, source.modifier);
    if (!data)
        return;
    memcpy(contents, data, query->kind->layout->size - (size_t)((char *)contents - (char *)record));
    if (wire_matches(&query->content, record))
        query_add(query, record);
}

typedef void port_visitor(struct query *query, const struct end *end, const struct port *port);

/* Every port of a switch, or the one port of an adapter. */
static void visit_ports(struct query *query, uint32_t subject, port_visitor *visit)
{
    const struct end *end = query_visible_end(query, subject);
    if (!end)
        return;
    const struct node *node = end_node(query->view, end);
    const struct port *first = end_port(query->view, end);
    for (unsigned i = 0; i <= (node_is_switch(node) ? node->port_count : 0U); i++)
        visit(query, end, first + i);
}

/* An adapter takes the port that the SMP came in by. */
static uint32_t port_in_modifier(const struct query *query, const struct port *port)
{
    return node_is_switch(port_node(query->view->fabric, port)) ? port->number : 0;
}

static bool has_lanes(const struct query *query, const struct port *port)
{
    const struct node *node = port_node(query->view->fabric, port);
    return port->number || switch_info_enhanced_port0(&node->switch_info);
}

static unsigned begin_extended(struct query *query)
{
    return begin_with_address(query, COMPONENT(port_info_extended_record, port_num));
}

static void offer_extended(struct query *query, const struct end *end, const struct port *port)
{
    const struct port_info *masks = &end_port(query->view, end)->info;
    if (!(port_info_capability_mask(masks) & CAP_MASK2) ||
        !(port_info_capability_mask2(masks) & CAP2_PORT_INFO_EXTENDED))
        return;
    struct port_info_extended_record record = {0};
    port_info_extended_record_set_end_port_lid(&record, end->lid);
    port_info_extended_record_set_port_num(&record, port->number);
    read_and_offer(query, &record, port_info_extended_record_edit_info(&record),
                   (struct source){port, ATTR_PORT_INFO_EXTENDED, port->number});
}

static void visit_extended(struct query *query, uint32_t subject)
{
    visit_ports(query, subject, offer_extended);
}

const struct record_kind port_info_extended_kind = {
    .attribute = ATTR_PORT_INFO_EXTENDED_RECORD,
    .layout = &port_info_extended_record_layout,
    .begin = begin_extended,
    .visit = visit_extended,
};

static unsigned begin_pkeys(struct query *query)
{
    if (!query->trusted)
        return SA_STATUS_INVALID;
    return begin_with_address(query, COMPONENT(pkey_table_record, block_num) |
                                         COMPONENT(pkey_table_record, port_num));
}

static void offer_pkeys(struct query *query, const struct end *end, const struct port *port)
{
    const struct node *node = end_node(query->view, end);
    unsigned size = port == end_port(query->view, end)
                        ? node_info_partition_cap(&node->info)
                        : switch_info_partition_enforcement_cap(&node->switch_info);
    for (unsigned block = 0; block * PKEYS_PER_BLOCK < size; block++) {
        struct pkey_table_record record = {0};
        pkey_table_record_set_lid(&record, end->lid);
        pkey_table_record_set_block_num(&record, block);
        pkey_table_record_set_port_num(&record, port->number);
        uint32_t modifier = port_in_modifier(query, port) << 16 | block;
        read_and_offer(query, &record, pkey_table_record_edit_table(&record),
                       (struct source){port, ATTR_PKEY_TABLE, modifier});
    }
}

static void visit_pkeys(struct query *query, uint32_t subject)
{
    visit_ports(query, subject, offer_pkeys);
}

const struct record_kind pkey_table_kind = {
    .attribute = ATTR_PKEY_TABLE_RECORD,
    .layout = &pkey_table_record_layout,
    .begin = begin_pkeys,
    .visit = visit_pkeys,
};

static unsigned begin_lanes(struct query *query)
{
    return begin_with_address(query, COMPONENT(sl_to_vl_record, input_port) |
                                         COMPONENT(sl_to_vl_record, output_port));
}

static void offer_lanes(struct query *query, const struct end *end, const struct port *port)
{
    const struct node *node = end_node(query->view, end);
    bool is_switch = node_is_switch(node);
    if (!has_lanes(query, port))
        return;
    for (unsigned input = 0; input <= (is_switch ? node->port_count : 0U); input++) {
        struct sl_to_vl_record record = {0};
        sl_to_vl_record_set_lid(&record, end->lid);
        sl_to_vl_record_set_input_port(&record, input);
        sl_to_vl_record_set_output_port(&record, port_in_modifier(query, port));
        uint32_t modifier = input << 8 | port_in_modifier(query, port);
        read_and_offer(query, &record, sl_to_vl_record_edit_table(&record),
                       (struct source){port, ATTR_SL_TO_VL, modifier});
    }
}

static void visit_lanes(struct query *query, uint32_t subject)
{
    visit_ports(query, subject, offer_lanes);
}

const struct record_kind sl_to_vl_kind = {
    .attribute = ATTR_SL_TO_VL_RECORD,
    .layout = &sl_to_vl_record_layout,
    .begin = begin_lanes,
    .visit = visit_lanes,
};

static unsigned begin_arbitration(struct query *query)
{
    return begin_with_address(query, COMPONENT(vl_arbitration_record, output_port) |
                                         COMPONENT(vl_arbitration_record, block_num));
}

static void offer_arbitration(struct query *query, const struct end *end, const struct port *port)
{
    if (!has_lanes(query, port))
        return;
    for (unsigned block = LOW_PRIORITY_BLOCK; block <= LAST_ARBITRATION_BLOCK; block++) {
        bool is_high = block >= HIGH_PRIORITY_BLOCK;
        unsigned size = is_high ? port_info_vl_arbitration_high_cap(&port->info)
                                : port_info_vl_arbitration_low_cap(&port->info);
        if ((block - (is_high ? HIGH_PRIORITY_BLOCK : LOW_PRIORITY_BLOCK)) * VL_WEIGHTS_PER_BLOCK >=
            size)
            continue;
        struct vl_arbitration_record record = {0};
        vl_arbitration_record_set_lid(&record, end->lid);
        vl_arbitration_record_set_output_port(&record, port->number);
        vl_arbitration_record_set_block_num(&record, block);
        uint32_t modifier = block << 16 | port_in_modifier(query, port);
        read_and_offer(query, &record, vl_arbitration_record_edit_table(&record),
                       (struct source){port, ATTR_VL_ARBITRATION, modifier});
    }
}

static void visit_arbitration(struct query *query, uint32_t subject)
{
    visit_ports(query, subject, offer_arbitration);
}

const struct record_kind vl_arbitration_kind = {
    .attribute = ATTR_VL_ARBITRATION_RECORD,
    .layout = &vl_arbitration_record_layout,
    .begin = begin_arbitration,
    .visit = visit_arbitration,
};
