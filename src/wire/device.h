/* Device management: the I/O controllers behind a port, which is how SRP finds its targets. */
#pragma once

#include "wire/general.h"

enum { DEVICE_CLASS_VERSION = 1, SERVICES_PER_BLOCK = 4 };

enum device_attribute {
    ATTR_IO_UNIT_INFO = 0x0010,
    ATTR_IO_CONTROLLER = 0x0011,
    ATTR_SERVICE_ENTRIES = 0x0012,
    ATTR_DIAGNOSTIC_TIMEOUT = 0x0020,
    ATTR_PREPARE_TO_TEST = 0x0021,
    ATTR_TEST_DEVICE_ONCE = 0x0022,
    ATTR_TEST_DEVICE_LOOP = 0x0023,
    ATTR_DIAG_CODE = 0x0024,
};

enum device_status {
    DEVICE_STATUS_NO_CONTROLLER = 0x0100,
    DEVICE_STATUS_NO_SERVICES = 0x0200,
    DEVICE_STATUS_FAILURE = 0x8000,
};

enum io_slot { IO_SLOT_EMPTY = 0, IO_SLOT_FILLED = 1, IO_SLOT_ABSENT = 15 };

/* clang-format off */

/* Device administration and boot information have the same header. */
#define DEVICE_MAD(F, P) \
    RMPP_MAD(F, P)       \
    F(P, BYTES, data, 512, 1536, DATA)
WIRE_LAYOUT(device_mad, "DeviceMAD", MAD_SIZE, DEVICE_MAD);

/* Item 0 of the list is slot 1. */
#define IO_UNIT_INFO(F, P)                             \
    F(P, NUM,   change_id,        0, 16, DEC)          \
    F(P, NUM,   max_controllers, 16,  8, DEC)          \
    F(P, NUM,   diag_device_id,  30,  1, DEC)          \
    F(P, NUM,   option_rom,      31,  1, DEC)          \
    F(P, ARRAY, controller_list, 32,  4, DEC, 256)
WIRE_LAYOUT(io_unit_info, "IOUnitInfo", 132, IO_UNIT_INFO);

/* The modifier is the slot. */
#define IO_CONTROLLER(F, P)                            \
    F(P, NUM,   guid,                  0,  64, GUID)   \
    F(P, NUM,   vendor_id,            64,  24, HEX)    \
    F(P, NUM,   device_id,            96,  32, HEX)    \
    F(P, NUM,   device_version,      128,  16, HEX)    \
    F(P, NUM,   subsystem_vendor_id, 160,  24, HEX)    \
    F(P, NUM,   subsystem_id,        192,  32, HEX)    \
    F(P, NUM,   io_class,            224,  16, HEX)    \
    F(P, NUM,   io_subclass,         240,  16, HEX)    \
    F(P, NUM,   protocol,            256,  16, HEX)    \
    F(P, NUM,   protocol_version,    272,  16, DEC)    \
    F(P, NUM,   send_message_depth,  320,  16, DEC)    \
    F(P, NUM,   rdma_read_depth,     344,   8, DEC)    \
    F(P, NUM,   send_message_size,   352,  32, DEC)    \
    F(P, NUM,   rdma_transfer_size,  384,  32, DEC)    \
    F(P, NUM,   operations_mask,     416,   8, HEX)    \
    F(P, NUM,   service_entries,     432,   8, DEC)    \
    F(P, BYTES, id_string,           512, 512, TEXT)
WIRE_LAYOUT(io_controller, "IOControllerProfile", 128, IO_CONTROLLER);

#define SERVICE_ENTRY(F, P)              \
    F(P, BYTES, name,   0, 320, TEXT)    \
    F(P, NUM,   id,   320,  64, HEX)
WIRE_LAYOUT(service_entry, "ServiceEntry", 48, SERVICE_ENTRY);

/* The modifier is the first entry, plus the last << 8, plus the slot << 16. */
#define SERVICE_ENTRIES(F, P) \
    F(P, LIST, entry, 0, service_entry, SERVICES_PER_BLOCK)
WIRE_LAYOUT(service_entries, "ServiceEntries", 192, SERVICE_ENTRIES);

#define DIAGNOSTIC_TIMEOUT(F, P) \
    F(P, NUM, max_diag_time, 0, 32, DEC)
WIRE_LAYOUT(diagnostic_timeout, "DiagnosticTimeout", 4, DIAGNOSTIC_TIMEOUT);

#define DIAG_CODE(F, P) \
    F(P, NUM, code, 0, 16, HEX)
WIRE_LAYOUT(diag_code, "DiagCode", 2, DIAG_CODE);

/* Commands, which carry no data. */
#define DEVICE_COMMAND(F, P) \
    F(P, PAD, reserved, 0, 32)
WIRE_LAYOUT(prepare_to_test, "PrepareToTest", 4, DEVICE_COMMAND);
WIRE_LAYOUT(test_device_once, "TestDeviceOnce", 4, DEVICE_COMMAND);
WIRE_LAYOUT(test_device_loop, "TestDeviceLoop", 4, DEVICE_COMMAND);
/* clang-format on */
