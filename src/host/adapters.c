#include "host/adapters.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"

enum { VPD_PRODUCT = 0x82, VPD_READ_ONLY = 0x90, VPD_HEAD = 3, VPD_BYTES_READ = 1024 };
enum { MOST_PCIE_LANES = 32 };

struct fact fact_of(const char *text, size_t length)
{
    struct fact fact;
    length = strnlen(text, length < sizeof fact.text ? length : sizeof fact.text - 1);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    memcpy(fact.text, text, length);
    fact.text[length] = '\0';
    return fact;
}

/* 0 for any failure: a driver refuses to read out what a port that is down does not have. */
static size_t read_bytes(int folder, const char *path, void *bytes, size_t room)
{
    int fd = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return 0;
    ssize_t length = read(fd, bytes, room);
    close(fd);
    return length < 0 ? 0 : (size_t)length;
}

static struct fact read_fact(int folder, const char *path)
{
    char text[sizeof(struct fact)];
    return fact_of(text, read_bytes(folder, path, text, sizeof text));
}

/* The "ACTIVE" of "4: ACTIVE". */
static struct fact read_word(int folder, const char *path)
{
    struct fact fact = read_fact(folder, path);
    const char *word = strstr(fact.text, ": ");
    return word ? fact_of(word + 2, strlen(word + 2)) : fact;
}

static int64_t read_number(int folder, const char *path)
{
    uint64_t number;
    return number_parse(read_fact(folder, path).text, &number) && number <= INT64_MAX
               ? (int64_t)number
               : UNKNOWN_NUMBER;
}

/* As everything else here writes it: 0x0002c903000a1b20 for 0002:c903:000a:1b20. */
static struct fact read_guid(int folder, const char *path)
{
    struct fact fact = read_fact(folder, path), guid;
    const char *at = fact.text;
    if (strlen(at) != sizeof "0002:c903:000a:1b20" - 1)
        return fact;
    snprintf(guid.text, sizeof guid.text, "0x%.4s%.4s%.4s%.4s", at, at + 5, at + 10, at + 15);
    return guid;
}

static struct fact read_link_name(int folder, const char *path)
{
    char target[PATH_MAX] = "";
    if (readlinkat(folder, path, target, sizeof target - 1) < 0)
        return (struct fact){""};
    return fact_of(basename(target), sizeof(struct fact));
}

/* A virtual function says "Unknown", with a width of 0 or 255. */
static struct pcie_link read_pcie_link(int folder, const char *speed_path, const char *width_path)
{
    double speed = strtod(read_fact(folder, speed_path).text, NULL);
    int64_t lanes = read_number(folder, width_path);
    return (struct pcie_link){speed > 0 && speed < 1000 ? speed : 0,
                              lanes > 0 && lanes <= MOST_PCIE_LANES ? lanes : UNKNOWN_NUMBER};
}

/* Each is two letters, a length and the text. */
static void take_keywords(struct adapter *adapter, const char *at, const char *end)
{
    for (size_t length; end - at >= VPD_HEAD; at += VPD_HEAD + length) {
        length = (uint8_t)at[2];
        if (length > (size_t)(end - at - VPD_HEAD))
            return;
        if (memcmp(at, "PN", 2) == 0)
            adapter->part_number = fact_of(at + VPD_HEAD, length);
        else if (memcmp(at, "SN", 2) == 0)
            adapter->serial_number = fact_of(at + VPD_HEAD, length);
    }
}

/* PCI's vital product data: sections of a tag, a little-endian length and the contents. */
static void read_product_data(struct adapter *adapter, int folder)
{
    char data[VPD_BYTES_READ];
    size_t size = read_bytes(folder, "device/vpd", data, sizeof data);
    for (size_t at = 0, length; at + VPD_HEAD <= size; at += VPD_HEAD + length) {
        length = (uint8_t)data[at + 1] | (size_t)(uint8_t)data[at + 2] << 8;
        if (length > size - at - VPD_HEAD)
            length = size - at - VPD_HEAD;
        const char *contents = data + at + VPD_HEAD;
        if ((uint8_t)data[at] == VPD_PRODUCT)
            adapter->product = fact_of(contents, length);
        else if ((uint8_t)data[at] == VPD_READ_ONLY)
            take_keywords(adapter, contents, contents + length);
        else
            return;
    }
}

static void read_port(void *context, int folder, const char *name)
{
    struct adapter *adapter = context;
    uint64_t number;
    if (!number_parse(name, &number) || number > UINT16_MAX)
        return;
    struct adapter_port port = {
        .number = (unsigned)number,
        .link_layer = read_fact(folder, "link_layer"),
        .state = read_word(folder, "state"),
        .physical_state = read_word(folder, "phys_state"),
        .rate = read_fact(folder, "rate"),
        .gid = read_fact(folder, "gids/0"),
    };
    bool has_lids = strcmp(port.link_layer.text, "Ethernet") != 0;
    port.lid = has_lids ? read_number(folder, "lid") : UNKNOWN_NUMBER;
    port.lmc = has_lids ? read_number(folder, "lid_mask_count") : UNKNOWN_NUMBER;
    port.sm_lid = has_lids ? read_number(folder, "sm_lid") : UNKNOWN_NUMBER;
    ARRAY_PUSH(adapter->ports, port);
}

/* Opens each folder in a folder, mlx5_2 before mlx5_10. False, with errno, if it cannot be listed.
 */
static bool visit_folders(int parent, const char *path,
                          void (*visit)(void *context, int folder, const char *name), void *context)
{
    struct dirent **entries;
    int count = scandirat(parent, path, &entries, NULL, versionsort);
    if (count < 0)
        return false;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *inner = alloc_printf("%s/%s", path, name);
        int folder = name[0] == '.' ? -1 : openat(parent, inner, O_DIRECTORY | O_CLOEXEC);
        if (folder >= 0) {
            visit(context, folder, name);
            close(folder);
        }
        free(inner);
        free(entries[i]);
    }
    free(entries);
    return true;
}

static void read_adapter(void *context, int folder, const char *name)
{
    struct adapters *adapters = context;
    struct adapter adapter = {
        .name = fact_of(name, strlen(name)),
        .description = read_fact(folder, "node_desc"),
        .node_guid = read_guid(folder, "node_guid"),
        .system_guid = read_guid(folder, "sys_image_guid"),
        .firmware = read_fact(folder, "fw_ver"),
        .board = read_fact(folder, "board_id"),
        .type = read_fact(folder, "hca_type"),
        .hardware_revision = read_fact(folder, "hw_rev"),
        .pci_address = read_link_name(folder, "device"),
        .vendor_id = read_fact(folder, "device/vendor"),
        .device_id = read_fact(folder, "device/device"),
        .revision = read_fact(folder, "device/revision"),
        .link = read_pcie_link(folder, "device/current_link_speed", "device/current_link_width"),
        .best_link = read_pcie_link(folder, "device/max_link_speed", "device/max_link_width"),
        .numa_node = read_number(folder, "device/numa_node"),
        .virtual_functions = read_number(folder, "device/sriov_numvfs"),
        .most_virtual_functions = read_number(folder, "device/sriov_totalvfs"),
        .physical_function = read_link_name(folder, "device/physfn"),
    };
    read_product_data(&adapter, folder);
    if (visit_folders(folder, "ports", read_port, &adapter) || adapter.firmware.text[0] ||
        adapter.node_guid.text[0])
        ARRAY_PUSH(adapters->list, adapter);
}

bool adapters_read(struct adapters *adapters, const char *folder, struct error *error)
{
    *adapters = (struct adapters){0};
    return visit_folders(AT_FDCWD, folder, read_adapter, adapters) ||
           FAIL(error, ERROR_INPUT, "%s: %s", folder, strerror(errno));
}

void adapters_free(struct adapters *adapters)
{
    FOR_EACH (adapter, adapters->list) {
        ARRAY_FREE(adapter->ports);
        ARRAY_FREE(adapter->resources);
        ARRAY_FREE(adapter->limits);
    }
    ARRAY_FREE(adapters->list);
}

struct adapter *adapters_find(const struct adapters *adapters, const char *name)
{
    FOR_EACH (adapter, adapters->list)
        if (strcmp(adapter->name.text, name) == 0)
            return adapter;
    return NULL;
}

bool adapter_link_is_degraded(const struct adapter *adapter)
{
    const struct pcie_link *link = &adapter->link, *best = &adapter->best_link;
    return (link->gigatransfers > 0 && link->gigatransfers < best->gigatransfers) ||
           (link->lanes > 0 && link->lanes < best->lanes);
}
