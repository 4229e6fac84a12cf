#include "fabric/build.h"

#include "base/buffer.h"

bool build_check_size(uint64_t nodes, uint64_t switches, uint64_t ports, struct error *error)
{
    if (switches > FABRIC_MAX_SWITCHES)
        return FAIL(error, ERROR_INPUT, "more than the limit of %d switches", FABRIC_MAX_SWITCHES);
    if (nodes > FABRIC_MAX_NODES)
        return FAIL(error, ERROR_INPUT, "more than the limit of %d nodes", FABRIC_MAX_NODES);
    if (ports > BUILD_MAX_PORTS)
        return FAIL(error, ERROR_INPUT, "more than the limit of %d ports in all", BUILD_MAX_PORTS);
    return true;
}

uint32_t build_node(struct fabric *fabric, const struct node_spec *spec)
{
    struct node_info info = {0};
    node_info_set_base_version(&info, MAD_BASE_VERSION);
    node_info_set_class_version(&info, SMP_CLASS_VERSION);
    node_info_set_node_type(&info, spec->type);
    node_info_set_num_ports(&info, spec->port_count);
    node_info_set_system_image_guid(&info, spec->system_guid);
    node_info_set_node_guid(&info, spec->guid);
    node_info_set_device_id(&info, spec->device_id);
    node_info_set_vendor_id(&info, spec->vendor_id);

    uint32_t index = fabric_add_node(fabric, &info);
    struct node *node = &fabric->nodes.at[index];
    node_describe(node, spec->description.text, spec->description.length);
    if (node_is_switch(node))
        fabric_set_port_guid(fabric, node->first_port,
                             spec->port0_guid ? spec->port0_guid : spec->guid);
    return index;
}

void build_note(const struct load_notes *notes, const char *format, ...)
{
    if (!notes)
        return;
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    notes->note(notes->context, buffer_string(&text));
    buffer_free(&text);
}
