/* Device management on a storage target: one SRP controller with one service, as Linux has it. */
#include <inttypes.h>
#include <stdio.h>

#include "sim/services.h"
#include "wire/device.h"

enum { SLOTS = 16, FILLED_SLOT = 1, DIAGNOSTIC_MILLISECONDS = 1000 };

enum { SRP_IO_CLASS = 0x0100, SRP_IO_SUBCLASS = 0x609e, SRP_PROTOCOL = 0x0108, SRP_VERSION = 1 };

/* Sends in both directions, and RDMA reads and writes from the controller. */
enum { SRP_OPERATIONS = 0x2b };

enum { SEND_DEPTH = 4095, READ_DEPTH = 4, SEND_SIZE = 4148, TRANSFER_SIZE = 65536 };

static unsigned check_slot(uint32_t slot)
{
    if (slot == 0 || slot > SLOTS)
        return STATUS_BAD_VALUE;
    return slot == FILLED_SLOT ? 0 : DEVICE_STATUS_NO_CONTROLLER;
}

static void describe_unit(struct io_unit_info *unit)
{
    io_unit_info_set_change_id(unit, 1);
    io_unit_info_set_max_controllers(unit, SLOTS);
    io_unit_info_set_controller_list(unit, FILLED_SLOT - 1, IO_SLOT_FILLED);
}

static void describe_controller(struct io_controller *controller, const struct node *node)
{
    io_controller_set_guid(controller, node_guid(node));
    io_controller_set_vendor_id(controller, node_info_vendor_id(&node->info));
    io_controller_set_device_id(controller, node_info_device_id(&node->info));
    io_controller_set_subsystem_vendor_id(controller, node_info_vendor_id(&node->info));
    io_controller_set_io_class(controller, SRP_IO_CLASS);
    io_controller_set_io_subclass(controller, SRP_IO_SUBCLASS);
    io_controller_set_protocol(controller, SRP_PROTOCOL);
    io_controller_set_protocol_version(controller, SRP_VERSION);
    io_controller_set_send_message_depth(controller, SEND_DEPTH);
    io_controller_set_rdma_read_depth(controller, READ_DEPTH);
    io_controller_set_send_message_size(controller, SEND_SIZE);
    io_controller_set_rdma_transfer_size(controller, TRANSFER_SIZE);
    io_controller_set_operations_mask(controller, SRP_OPERATIONS);
    io_controller_set_service_entries(controller, 1);
    static const char name[] = "Simulated SRP target";
    memcpy(io_controller_edit_id_string(controller), name, sizeof name);
}

static unsigned list_services(const struct device_request *request)
{
    unsigned first = request->modifier & UINT8_MAX, last = request->modifier >> 8 & UINT8_MAX;
    unsigned status = check_slot(request->modifier >> 16);
    if (status)
        return status;
    if (first > last || last - first >= SERVICES_PER_BLOCK)
        return STATUS_BAD_VALUE;
    if (first > 0)
        return DEVICE_STATUS_NO_SERVICES;

    uint64_t guid = node_guid(request_model(request));
    struct service_entry *entry = (struct service_entry *)request->data;
    snprintf((char *)service_entry_edit_name(entry), sizeof *entry - sizeof guid,
             "SRP.T10:%016" PRIx64, guid);
    service_entry_set_id(entry, guid);
    return 0;
}

/* The controller is always ready to be tested, and always passes. */
static unsigned take_command(const struct device_request *request, unsigned attribute)
{
    bool is_test = attribute == ATTR_PREPARE_TO_TEST || attribute == ATTR_TEST_DEVICE_ONCE ||
                   attribute == ATTR_TEST_DEVICE_LOOP;
    return is_test ? check_slot(request->modifier) : STATUS_BAD_ATTRIBUTE;
}

unsigned storage_answer(struct device_request *request, unsigned attribute)
{
    void *data = memset(request->data, 0, SERVICE_DATA_SIZE);
    if (attribute == ATTR_CLASS_PORT_INFO) {
        service_class_port_info(request, DEVICE_CLASS_VERSION, 0, 0);
        return 0;
    }
    if (request->is_set)
        return take_command(request, attribute);

    unsigned slot_status = check_slot(request->modifier);
    switch (attribute) {
    case ATTR_IO_UNIT_INFO:
        describe_unit(data);
        return 0;
    case ATTR_IO_CONTROLLER:
        if (!slot_status)
            describe_controller(data, request_model(request));
        return slot_status;
    case ATTR_SERVICE_ENTRIES:
        return list_services(request);
    case ATTR_DIAGNOSTIC_TIMEOUT:
        diagnostic_timeout_set_max_diag_time(data, DIAGNOSTIC_MILLISECONDS);
        return slot_status;
    case ATTR_PREPARE_TO_TEST:
    case ATTR_DIAG_CODE:
        return slot_status;
    default:
        return STATUS_BAD_ATTRIBUTE;
    }
}
