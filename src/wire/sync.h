/* The class in which a standby ibweave manager copies the master's state. */
#pragma once

#include "wire/general.h"

enum {
    CLASS_SYNC = 0x49,
    SYNC_CLASS_VERSION = 1,
    SYNC_OUI = 0x024957, /* locally administered, so no vendor has it */
    ATTR_SYNC_UPDATE = 0x0010,
    SYNC_FORMAT = 1, /* in the attribute modifier */
    SYNC_MOST_PARTS = 8,
    SYNC_START_AGAIN = 0x0100, /* a status: the master does not know the standby or its nonce */
};

/* clang-format off */

/* Asks for a piece of the update that a nonce names. The tag covers all before it. */
#define SYNC_REQUEST(F, P)                         \
    F(P, NUM,   port_guid,   0,  64, HEX)          \
    F(P, BYTES, nonce,      64, 128, DATA)         \
    F(P, NUM,   offset,    192,  32, DEC)          \
    F(P, NUM,   length,    224,  32, DEC)          \
    F(P, ARRAY, stamp,     256,  64, HEX, SYNC_MOST_PARTS)       \
    F(P, BYTES, tag,       768, 256, DATA)
WIRE_LAYOUT(sync_request, "SyncRequest", 128, SYNC_REQUEST);

/* The piece's bytes follow. */
#define SYNC_PIECE(F, P)                           \
    F(P, NUM, total,   0, 32, DEC)                 \
    F(P, NUM, length, 32, 32, DEC)
WIRE_LAYOUT(sync_piece, "SyncPiece", 8, SYNC_PIECE);

/* How an update starts. The parts that have a length follow. The tag covers the nonce and all that
 * comes after the tag. */
#define SYNC_UPDATE(F, P)                          \
    F(P, BYTES, tag,                0, 256, DATA)  \
    F(P, NUM,   master_guid,      256,  64, HEX)   \
    F(P, NUM,   policy_digest,    320,  64, HEX)   \
    F(P, NUM,   partition_digest, 384,  64, HEX)   \
    F(P, ARRAY, stamp,            448,  64, HEX, SYNC_MOST_PARTS) \
    F(P, ARRAY, length,           960,  32, DEC, SYNC_MOST_PARTS)
WIRE_LAYOUT(sync_update, "SyncUpdate", 152, SYNC_UPDATE);

/* clang-format on */

/* Other vendors may use the same class number. */
static inline bool mad_is_sync(const struct mad *mad)
{
    return mad_mgmt_class(mad) == CLASS_SYNC &&
           vendor_mad_oui((const struct vendor_mad *)mad) == SYNC_OUI;
}
