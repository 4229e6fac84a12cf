/* A packet as a capture file holds it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* As pcap numbers them. */
enum link_type {
    LINK_ETHERNET = 1,
    LINK_COOKED = 113,
    LINK_ERF = 197,
    LINK_INFINIBAND = 247,
    LINK_COOKED2 = 276,
};

struct frame {
    uint64_t number; /* from 1 */
    uint64_t time;   /* nanoseconds since 1970 */
    enum link_type link_type;
    const uint8_t *bytes;
    size_t captured;
    size_t length; /* more than was captured if a snap length cut it */
};
