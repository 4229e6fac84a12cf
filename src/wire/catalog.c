#include "wire/catalog.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/nearest.h"
#include "wire/all.h"
#include "wire/words.h"

/* clang-format off */
#define PLAIN(id, name, alias) {ATTR_##id, &name##_layout, alias, NULL}
#define MODIFIED(id, name, alias, modifier) \
    {ATTR_##id, &name##_layout, alias, &modifier##_modifier_layout}
#define CLASS_PORT_INFO_ENTRY PLAIN(CLASS_PORT_INFO, class_port_info, NULL)

static const struct attribute subnet_attributes[] = {
    MODIFIED(PORT_INFO,          port_info,          "port",     port_info),
    PLAIN(NODE_INFO,             node_info,          "node"),
    PLAIN(NODE_DESCRIPTION,      node_description,   "nodedesc"),
    PLAIN(SWITCH_INFO,           switch_info,        "switch"),
    MODIFIED(LINEAR_TABLE,       linear_table,       "lft",      block),
    MODIFIED(MULTICAST_TABLE,    multicast_table,    "mft",      multicast),
    MODIFIED(RANDOM_TABLE,       random_table,       "rft",      block),
    MODIFIED(PKEY_TABLE,         pkey_table,         "pkeys",    pkey),
    MODIFIED(GUID_INFO,          guid_info,          "guids",    block),
    MODIFIED(SL_TO_VL,           sl_to_vl,           "sl2vl",    sl_to_vl),
    MODIFIED(VL_ARBITRATION,     vl_arbitration,     "vlarb",    vl_arbitration),
    MODIFIED(SM_INFO,            sm_info,            NULL,       sm_info),
    MODIFIED(PORT_INFO_EXTENDED, port_info_extended, NULL,       port),
    MODIFIED(MLNX_PORT_INFO,     mlnx_port_info,     NULL,       port),
    MODIFIED(VENDOR_DIAG,        vendor_diag,        NULL,       block),
    PLAIN(LED_INFO,              led_info,           "led"),
    PLAIN(NOTICE,                notice,             "trap"),
};

static const struct attribute sa_attributes[] = {
    PLAIN(PATH_RECORD,                path_record,                "path"),
    PLAIN(MEMBER_RECORD,              member_record,              "member"),
    PLAIN(NODE_RECORD,                node_record,                "node"),
    PLAIN(PORT_INFO_RECORD,           port_info_record,           "port"),
    PLAIN(PORT_INFO_EXTENDED_RECORD,  port_info_extended_record,  NULL),
    PLAIN(SWITCH_INFO_RECORD,         switch_info_record,         "switch"),
    PLAIN(LINK_RECORD,                link_record,                "link"),
    PLAIN(SM_INFO_RECORD,             sm_info_record,             "sm"),
    PLAIN(LINEAR_TABLE_RECORD,        linear_table_record,        "lft"),
    PLAIN(MULTICAST_TABLE_RECORD,     multicast_table_record,     "mft"),
    PLAIN(RANDOM_TABLE_RECORD,        random_table_record,        "rft"),
    PLAIN(PKEY_TABLE_RECORD,          pkey_table_record,          "pkeys"),
    PLAIN(GUID_INFO_RECORD,           guid_info_record,           "guids"),
    PLAIN(SL_TO_VL_RECORD,            sl_to_vl_record,            "sl2vl"),
    PLAIN(VL_ARBITRATION_RECORD,      vl_arbitration_record,      "vlarb"),
    PLAIN(SERVICE_RECORD,             service_record,             "service"),
    PLAIN(SERVICE_ASSOCIATION_RECORD, service_association_record, NULL),
    PLAIN(MULTIPATH_RECORD,           multipath_record,           "multipath"),
    PLAIN(TRACE_RECORD,               trace_record,               "trace"),
    PLAIN(INFORM_INFO_RECORD,         inform_info_record,         "subscription"),
    PLAIN(INFORM_INFO,                inform_info,                NULL),
    PLAIN(NOTICE,                     sa_notice,                  NULL),
    CLASS_PORT_INFO_ENTRY,
};

static const struct attribute perf_attributes[] = {
    PLAIN(PORT_COUNTERS,         port_counters,         NULL),
    PLAIN(PORT_COUNTERS_EXT,     port_counters_ext,     NULL),
    PLAIN(EXT_SPEEDS_COUNTERS,   ext_speeds_counters,   NULL),
    PLAIN(RCV_ERROR_DETAILS,     rcv_error_details,     NULL),
    PLAIN(XMIT_DISCARD_DETAILS,  xmit_discard_details,  NULL),
    PLAIN(OP_RCV_COUNTERS,       op_rcv_counters,       NULL),
    PLAIN(FLOW_CONTROL_COUNTERS, flow_control_counters, NULL),
    PLAIN(VL_OP_PACKETS,         vl_op_packets,         NULL),
    PLAIN(VL_OP_DATA,            vl_op_data,            NULL),
    PLAIN(VL_FLOW_UPDATE_ERRORS, vl_flow_update_errors, NULL),
    PLAIN(VL_XMIT_WAIT,          vl_xmit_wait,          NULL),
    PLAIN(VL_CONGESTION,         vl_congestion,         NULL),
    PLAIN(RCV_CONGESTION,        rcv_congestion,        NULL),
    PLAIN(SL_RCV_FECN,           sl_rcv_fecn,           NULL),
    PLAIN(SL_RCV_BECN,           sl_rcv_becn,           NULL),
    PLAIN(XMIT_CONGESTION,       xmit_congestion,       NULL),
    PLAIN(VL_XMIT_CONGESTION,    vl_xmit_congestion,    NULL),
    PLAIN(XMIT_DATA_SL,          xmit_data_sl,          NULL),
    PLAIN(RCV_DATA_SL,           rcv_data_sl,           NULL),
    PLAIN(SAMPLES_CONTROL,       samples_control,       NULL),
    PLAIN(SAMPLES_RESULT,        samples_result,        NULL),
    CLASS_PORT_INFO_ENTRY,
};

static const struct attribute congestion_attributes[] = {
    PLAIN(CONGESTION_INFO,           congestion_info,        NULL),
    PLAIN(CONGESTION_KEY_INFO,       congestion_key_info,    NULL),
    PLAIN(CONGESTION_LOG,            congestion_log,         NULL),
    PLAIN(SWITCH_CONGESTION,         switch_congestion,      NULL),
    MODIFIED(SWITCH_PORT_CONGESTION, switch_port_congestion, NULL, block),
    PLAIN(CA_CONGESTION,             ca_congestion,          NULL),
    MODIFIED(CONGESTION_TABLE,       congestion_table,       NULL, block),
    PLAIN(CONGESTION_TIME_STAMP,     congestion_time,        NULL),
    PLAIN(NOTICE,                    notice,                 NULL),
    CLASS_PORT_INFO_ENTRY,
};

static const struct attribute device_attributes[] = {
    PLAIN(IO_UNIT_INFO,          io_unit_info,       NULL),
    MODIFIED(IO_CONTROLLER,      io_controller,      NULL, slot),
    MODIFIED(SERVICE_ENTRIES,    service_entries,    NULL, services),
    MODIFIED(DIAGNOSTIC_TIMEOUT, diagnostic_timeout, NULL, slot),
    MODIFIED(PREPARE_TO_TEST,    prepare_to_test,    NULL, slot),
    MODIFIED(TEST_DEVICE_ONCE,   test_device_once,   NULL, slot),
    MODIFIED(TEST_DEVICE_LOOP,   test_device_loop,   NULL, slot),
    MODIFIED(DIAG_CODE,          diag_code,          NULL, slot),
    PLAIN(NOTICE,                notice,             NULL),
    CLASS_PORT_INFO_ENTRY,
};

static const struct attribute cm_attributes[] = {
    PLAIN(CM_REQUEST,          cm_request,          "REQ"),
    PLAIN(CM_RECEIPT,          cm_receipt,          "MRA"),
    PLAIN(CM_REJECT,           cm_reject,           "REJ"),
    PLAIN(CM_REPLY,            cm_reply,            "REP"),
    PLAIN(CM_READY,            cm_ready,            "RTU"),
    PLAIN(CM_DISCONNECT,       cm_disconnect,       "DREQ"),
    PLAIN(CM_DISCONNECT_REPLY, cm_disconnect_reply, "DREP"),
    PLAIN(CM_RESOLVE,          cm_resolve,          "SIDR_REQ"),
    PLAIN(CM_RESOLVE_REPLY,    cm_resolve_reply,    "SIDR_REP"),
    PLAIN(CM_LOAD_PATH,        cm_load_path,        "LAP"),
    PLAIN(CM_LOAD_PATH_REPLY,  cm_load_path_reply,  "APR"),
    CLASS_PORT_INFO_ENTRY,
};

static const struct attribute board_attributes[] = {
    PLAIN(NOTICE, board_notice, NULL),
    CLASS_PORT_INFO_ENTRY,
};

static const struct attribute common_attributes[] = {CLASS_PORT_INFO_ENTRY};

#define CLASSES(first, last, version, has_rmpp, header, attributes) \
    {first, last, version, has_rmpp, &header##_layout, attributes, COUNT_OF(attributes)}
#define CLASS(id, ...) CLASSES(id, id, __VA_ARGS__)

/* The first that fits a class wins, and the last fits all. */
const struct class_info catalog_classes[] = {
    CLASS(CLASS_SMP_LID,      SMP_CLASS_VERSION,        false, smp_lid,        subnet_attributes),
    CLASS(CLASS_SMP_DIRECTED, SMP_CLASS_VERSION,        false, smp,            subnet_attributes),
    CLASS(CLASS_PERF,         PERF_CLASS_VERSION,       false, perf_mad,       perf_attributes),
    CLASS(CLASS_CONGESTION,   CONGESTION_CLASS_VERSION, false, congestion_mad, congestion_attributes),
    CLASS(CLASS_DEVICE,       DEVICE_CLASS_VERSION,     true,  device_mad,     device_attributes),
    CLASS(CLASS_SA,           SA_CLASS_VERSION,         true,  sa_mad,         sa_attributes),
    CLASS(CLASS_CM,           CM_CLASS_VERSION,         false, plain_mad,      cm_attributes),
    CLASS(CLASS_BOARD,        1,                        false, board_mad,      board_attributes),
    CLASS(CLASS_DEVICE_ADMIN, 1,                        true,  device_mad,     common_attributes),
    CLASS(CLASS_BOOT,         1,                        true,  device_mad,     common_attributes),
    CLASS(CLASS_SNMP,         1,                        false, plain_mad,      common_attributes),
    CLASSES(0x0a, 0x0c,                      1,         false, keyed_mad,      common_attributes),
    CLASSES(CLASS_OUI_FIRST, CLASS_OUI_LAST, 1,         true,  vendor_mad,     common_attributes),
    CLASSES(0x00, 0xff,                      1,         false, plain_mad,      common_attributes),
};
/* clang-format on */

const size_t catalog_class_count = COUNT_OF(catalog_classes);

const struct class_info *catalog_class(unsigned mgmt_class)
{
    const struct class_info *info = catalog_classes;
    while ((uint8_t)mgmt_class < info->id || (uint8_t)mgmt_class > info->last_id)
        info++;
    return info;
}

const struct attribute *catalog_attribute(unsigned mgmt_class, unsigned id)
{
    const struct class_info *info = catalog_class(mgmt_class);
    FOR_EACH_ATTRIBUTE (each, info)
        if (each->id == id)
            return each;
    return NULL;
}

/* The last place for data, or an earlier one if the attribute needs the room. */
unsigned catalog_data_offset(const struct class_info *info, const struct attribute *attribute)
{
    unsigned size = attribute ? attribute->layout->size : 0;
    unsigned offset = 0;
    FOR_EACH_FIELD (field, info->header)
        if (field->format == WIRE_DATA && field->offset / 8 + size <= MAD_SIZE)
            offset = field->offset / 8;
    return offset;
}

static const struct attribute *named_in(const struct class_info *info, const char *name,
                                        struct nearest *nearest)
{
    const char *class_name = words_name(WIRE_CLASS, info->id);
    if (!class_name || info->id == CLASS_SMP_DIRECTED)
        return NULL;
    bool is_qualified = strchr(name, '.');
    FOR_EACH_ATTRIBUTE (each, info) {
        const char *names[] = {each->layout->name, each->alias};
        for (size_t i = 0; i < COUNT_OF(names) && names[i]; i++) {
            char qualified[NEAREST_MAX_NAME];
            if (is_qualified)
                snprintf(qualified, sizeof qualified, "%s.%s", class_name, names[i]);
            const char *offered = is_qualified ? qualified : names[i];
            if (names_alike(name, offered))
                return each;
            if (nearest)
                nearest_offer(nearest, offered);
        }
    }
    return NULL;
}

const struct attribute *catalog_named(const char *name, unsigned preferred_class,
                                      const struct class_info **info, struct error *error)
{
    *info = catalog_class(preferred_class);
    const struct attribute *found = named_in(*info, name, NULL);
    for (size_t i = 0; i < catalog_class_count && !found; i++) {
        *info = &catalog_classes[i];
        found = named_in(*info, name, NULL);
    }
    if (found)
        return found;
    struct nearest nearest = nearest_to(name);
    named_in(catalog_class(preferred_class), name, &nearest);
    FOR_EACH_CLASS (each)
        named_in(each, name, &nearest);
    error_set(error, ERROR_INPUT, "there is no attribute '%s'%s", name, nearest_hint(&nearest));
    return NULL;
}
