/* Takes a frame apart into its headers, trusting none of them, and checks its CRCs. */
#pragma once

#include "capture/crc.h"
#include "capture/frame.h"
#include "wire/carriers.h"
#include "wire/mad.h"
#include "wire/packet.h"

enum { MOST_VLANS = 2, MOST_HEADERS = 12 };

enum verdict { CRC_UNCHECKED, CRC_GOOD, CRC_BAD };

extern const char *const verdict_names[CRC_BAD + 1];

/* Bytes, and the table that explains them. */
struct layer {
    const char *name;
    const struct wire_layout *layout;
    const void *bytes;
};

struct dissection {
    uint64_t number;
    uint64_t time;
    size_t length;        /* on the wire */
    unsigned lost_before; /* packets that the recorder had to drop */

    struct layer headers[MOST_HEADERS];
    unsigned header_count;
    const struct lrh *lrh; /* these five are NULL where the packet has none */
    const struct grh *grh; /* or an IPv6 header */
    const struct ipv4 *ipv4;
    const struct bth *bth;
    const struct deth *deth;

    size_t payload_length;
    const struct mad *mad; /* NULL unless the payload is a management datagram */
    size_t mad_length;     /* as captured; at least its common header */

    enum verdict icrc;
    enum verdict vcrc;
    bool is_snapped;       /* the capture kept only its beginning */
    const char *malformed; /* what is wrong, or NULL */
};

/* False if the frame is neither InfiniBand nor RoCE. */
bool dissect(const struct frame *frame, const struct crc_tables *tables, struct dissection *packet);

static inline bool dissection_is_faulty(const struct dissection *packet)
{
    return packet->malformed || packet->icrc == CRC_BAD || packet->vcrc == CRC_BAD;
}

/* Every header that a dissection can have; the last has no name. */
extern const struct layer dissect_known_headers[];
