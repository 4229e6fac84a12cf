/* The records that come straight from the snapshot, and ClassPortInfo. */
#include "sa/query.h"

/* 4.096 us << 16: about a quarter of a second. */
enum { RESPONSE_TIME = 16 };

/* In the modifier of a PortInfoRecord query: the capability masks match as subsets. */
#define MATCH_CAPABILITY UINT32_C(0x80000000)
#define MATCH_CAPABILITY2 UINT32_C(0x40000000)

/* In a PortInfoRecord's options: the asker understands extended speeds. */
enum { OPTION_EXTENDED_SPEEDS = 0x80 };

static unsigned begin_class_port_info(struct query *query)
{
    if (query->method != METHOD_GET)
        return STATUS_BAD_ATTRIBUTE;
    const struct config *config = query->view->config;
    unsigned mask = SA_CAP_MULTIPATH | SA_CAP_CAPABILITY_MATCH | CLASS_CAP_NOTICE;
    uint32_t mask2 = SA_CAP2_MULTICAST_FDB_TOP | SA_CAP2_ALIAS_GUIDS | SA_CAP2_FULL_PORT_INFO |
                     SA_CAP2_EXTENDED_SPEEDS | SA_CAP2_MULTICAST_SERVICES |
                     SA_CAP2_CAPABILITY2_MATCH | SA_CAP2_SEND_ONLY_FULL;
    if (!config->disable_multicast.number)
        mask |= SA_CAP_MULTICAST;

    if (config->qos.number)
        mask2 |= SA_CAP2_QOS;
    if (!config->use_original_extended_sa_rates_only.number)
        mask2 |= SA_CAP2_WIDTH_2X | SA_CAP2_HDR | SA_CAP2_NDR;

    struct class_port_info info = {0};
    class_port_info_set_base_version(&info, MAD_BASE_VERSION);
    class_port_info_set_class_version(&info, SA_CLASS_VERSION);
    class_port_info_set_capability_mask(&info, mask);
    class_port_info_set_capability_mask2(&info, mask2);
    class_port_info_set_resp_time_value(&info, RESPONSE_TIME);
    class_port_info_set_redirect_qp(&info, 1);
    class_port_info_set_redirect_q_key(&info, QP1_Q_KEY);
    query_add(query, &info);
    return 0;
}

const struct record_kind class_port_info_kind = {
    .attribute = ATTR_CLASS_PORT_INFO,
    .layout = &class_port_info_layout,
    .begin = begin_class_port_info,
};

static unsigned begin_nodes(struct query *query)
{
    query_begin_by_lid(query);
    if (query_has(query, COMPONENT_IN(node_record, info, node_info, port_guid))) {
        const struct view *view = query->view;
        uint64_t guid = node_info_port_guid(node_record_info(query->record));
        uint32_t index = guid_map_get(&view->end_by_guid, guid);
        bool is_chosen = index >= query->next && index < query->end;
        query->next = is_chosen ? index : 0;
        query->end = is_chosen ? index + 1 : 0;
    }
    return 0;
}

static void visit_node(struct query *query, uint32_t subject)
{
    const struct end *end = query_visible_end(query, subject);
    if (!end)
        return;
    const struct node *node = end_node(query->view, end);
    struct node_record record = {0};
    struct node_info *info = node_record_edit_info(&record);
    node_record_set_lid(&record, end->lid);
    *info = node->info;
    node_info_set_port_guid(info, end->guid);
    node_info_set_local_port_num(info, end_port(query->view, end)->number);
    memcpy(node_record_edit_description(&record), node->description,
           strnlen(node->description, DESCRIPTION_SIZE));
    query_offer(query, &record);
}

const struct record_kind node_kind = {
    .attribute = ATTR_NODE_RECORD,
    .layout = &node_record_layout,
    .begin = begin_nodes,
    .visit = visit_node,
};

#define PORT_COMPONENT(name) COMPONENT_IN(port_info_record, info, port_info, name)

static unsigned begin_ports(struct query *query)
{
    uint32_t modifier = mad_modifier(sa_mad_header(&query->request->mad));
    uint64_t subsets = (modifier & MATCH_CAPABILITY ? PORT_COMPONENT(capability_mask) : 0) |
                       (modifier & MATCH_CAPABILITY2 ? PORT_COMPONENT(capability_mask2) : 0);
    uint64_t inputs =
        COMPONENT(port_info_record, end_port_lid) | COMPONENT(port_info_record, options);
    query_choose_ends(query);
    wire_match_compile(&query->match, &port_info_record_layout, query->record,
                       query->mask & ~inputs, subsets);
    return 0;
}

static void visit_ports(struct query *query, uint32_t subject)
{
    const struct end *end = query_visible_end(query, subject);
    if (!end)
        return;
    const struct node *node = end_node(query->view, end);
    const struct port *port = end_port(query->view, end);
    for (unsigned i = 0; i <= (node_is_switch(node) ? node->port_count : 0U); i++, port++) {
        if (!port->has_info)
            continue;
        struct port_info_record record = {0};
        struct port_info *info = port_info_record_edit_info(&record);
        port_info_record_set_end_port_lid(&record, end->lid);
        port_info_record_set_port_num(&record, port->number);
        *info = port->info;
        port_info_set_client_reregister(info, 0);
        if (!query->trusted)
            port_info_set_m_key(info, 0);
        query_offer(query, &record);
    }
}

const struct record_kind port_info_kind = {
    .attribute = ATTR_PORT_INFO_RECORD,
    .layout = &port_info_record_layout,
    .begin = begin_ports,
    .visit = visit_ports,
};

/* The subject, if it is a switch that the asker may know of. */
static const struct end *visible_switch(const struct query *query, uint32_t subject)
{
    const struct end *end = query_visible_end(query, subject);
    return end && end_port(query->view, end)->number == 0 ? end : NULL;
}

static void visit_switch(struct query *query, uint32_t subject)
{
    const struct end *end = visible_switch(query, subject);
    if (!end)
        return;
    struct switch_info_record record = {0};
    switch_info_record_set_lid(&record, end->lid);
    *switch_info_record_edit_info(&record) = end_node(query->view, end)->switch_info;
    query_offer(query, &record);
}

const struct record_kind switch_info_kind = {
    .attribute = ATTR_SWITCH_INFO_RECORD,
    .layout = &switch_info_record_layout,
    .begin = query_begin_by_lid,
    .visit = visit_switch,
};

static void visit_linear_table(struct query *query, uint32_t subject)
{
    const struct end *end = visible_switch(query, subject);
    const struct tables *tables = query->view->tables;
    for (uint32_t block = 0; end && block < tables->block_count; block++) {
        struct linear_table_record record = {0};
        linear_table_record_set_lid(&record, end->lid);
        linear_table_record_set_block_num(&record, block);
        memcpy(linear_table_record_edit_table(&record),
               tables_block(tables, end_node(query->view, end)->switch_index, block),
               LIDS_PER_BLOCK);
        query_offer(query, &record);
    }
}

const struct record_kind linear_table_kind = {
    .attribute = ATTR_LINEAR_TABLE_RECORD,
    .layout = &linear_table_record_layout,
    .begin = query_begin_by_lid,
    .visit = visit_linear_table,
};

static void visit_multicast_table(struct query *query, uint32_t subject)
{
    const struct sa *sa = query->sa;
    const struct end *end = visible_switch(query, subject);
    if (!end)
        return;
    const struct node *node = end_node(query->view, end);
    uint32_t blocks = sa_multicast_blocks(sa);
    for (uint32_t block = 0; block < blocks; block++) {
        for (unsigned position = 0; position <= node->port_count / PORTS_PER_MASK; position++) {
            struct multicast_table_record record = {0};
            multicast_table_record_set_lid(&record, end->lid);
            multicast_table_record_set_position(&record, position);
            multicast_table_record_set_block_num(&record, block);
            const struct multicast_table *table =
                sa->ops->multicast_block(sa->context, node_guid(node), block, position);
            if (table)
                *multicast_table_record_edit_table(&record) = *table;
            query_offer(query, &record);
        }
    }
}

const struct record_kind multicast_table_kind = {
    .attribute = ATTR_MULTICAST_TABLE_RECORD,
    .layout = &multicast_table_record_layout,
    .begin = query_begin_by_lid,
    .visit = visit_multicast_table,
};

static unsigned begin_links(struct query *query)
{
    query_choose_ends(query);
    query_match_except(query, COMPONENT(link_record, from_lid) | COMPONENT(link_record, to_lid));
    return 0;
}

static void visit_links(struct query *query, uint32_t subject)
{
    const struct view *view = query->view;
    const struct end *end = query_visible_end(query, subject);
    if (!end)
        return;
    const struct node *node = end_node(view, end);
    const struct port *port = end_port(view, end);
    for (unsigned i = 0; i <= (node_is_switch(node) ? node->port_count : 0U); i++, port++) {
        const struct port *peer = port_peer(view->fabric, port);
        const struct end *far = peer ? view_end_at(view, port_end(view->fabric, peer)->lid) : NULL;
        query->work++;
        if (!far || !view_sees(view, query->asker, far) ||
            (query_has(query, COMPONENT(link_record, to_lid)) &&
             far != view_end_at(view, link_record_to_lid(query->record))))
            continue;
        struct link_record record;
        link_record_set_from_lid(&record, end->lid);
        link_record_set_from_port(&record, port->number);
        link_record_set_to_port(&record, peer->number);
        link_record_set_to_lid(&record, far->lid);
        query_offer(query, &record);
    }
}

const struct record_kind link_kind = {
    .attribute = ATTR_LINK_RECORD,
    .layout = &link_record_layout,
    .begin = begin_links,
    .visit = visit_links,
};

static void visit_manager(struct query *query, uint32_t subject)
{
    const struct sa *sa = query->sa;
    const struct end *end = query_visible_end(query, subject);
    struct sm_info_record record = {0};
    struct sm_info *info = sm_info_record_edit_info(&record);
    if (!end || !sa->ops->describe_manager(sa->context, end->port, info))
        return;
    sm_info_record_set_lid(&record, end->lid);
    sm_info_set_sm_key(info, 0);
    query_offer(query, &record);
}

const struct record_kind sm_info_kind = {
    .attribute = ATTR_SM_INFO_RECORD,
    .layout = &sm_info_record_layout,
    .begin = query_begin_by_lid,
    .visit = visit_manager,
};
