/* What making a fabric from a file and from a shape have in common. */
#pragma once

#include "fabric/load.h"

/* Counting each node's port 0. It bounds the memory that a short file or shape can ask for. */
enum { BUILD_MAX_PORTS = 1 << 21 };

struct span {
    const char *text;
    size_t length;
};

struct node_spec {
    uint8_t type;
    uint8_t port_count;
    uint16_t device_id;
    uint32_t vendor_id;
    uint64_t guid;
    uint64_t system_guid;
    uint64_t port0_guid; /* switches only; 0 for the node's own */
    struct span description;
};

bool build_check_size(uint64_t nodes, uint64_t switches, uint64_t ports, struct error *error);
uint32_t build_node(struct fabric *fabric, const struct node_spec *spec);

__attribute__((format(printf, 2, 3))) void build_note(const struct load_notes *notes,
                                                      const char *format, ...);
