/* The P_Keys of each end port of one snapshot. Ports with the same keys share one list, so a
 * question about two ports touches little memory however large the fabric is. */
#pragma once

#include "fabric/fabric.h"
#include "policy/key_lists.h"

/* All zeros holds no port. */
struct membership {
    uint32_t *list_of_port; /* by port index */
    struct key_lists lists; /* each in order of its keys' low 15 bits */
};

/* Entries past this many are neither read nor written. Adapters have 128. */
enum { MOST_PKEYS = 1024 };

/* Every port starts with no key. */
void membership_init(struct membership *membership, uint32_t port_count);
/* Takes a port's table as it is, in any order and with holes. Full membership covers limited. */
void membership_set(struct membership *membership, uint32_t port, const uint16_t *table,
                    uint32_t count);
void membership_free(struct membership *membership);

/* Ended by 0. */
static inline const uint16_t *membership_keys(const struct membership *membership, uint32_t port)
{
    return membership->lists.words.at + membership->list_of_port[port];
}

/* The port's key for this partition, with its own membership bit; 0 if it is no member. */
static inline uint16_t membership_key(const struct membership *membership, uint32_t port,
                                      uint16_t pkey)
{
    for (const uint16_t *key = membership_keys(membership, port); *key; key++)
        if ((*key & PKEY_BASE) == (pkey & PKEY_BASE))
            return *key;
    return 0;
}

/* Whether two ports can talk in this partition: both are members, and at least one a full one. */
static inline bool membership_allows(const struct membership *membership, uint32_t port,
                                     uint32_t other, uint16_t pkey)
{
    uint16_t ours = membership_key(membership, port, pkey);
    uint16_t theirs = membership_key(membership, other, pkey);
    return ours && theirs && (ours | theirs) & PKEY_FULL_MEMBER;
}

/* The key of `port` for the lowest partition in which it can talk to `other`, so the default
 * partition comes last, as with OpenSM. 0 if there is none. */
static inline uint16_t membership_shared(const struct membership *membership, uint32_t port,
                                         uint32_t other)
{
    const uint16_t *ours = membership_keys(membership, port);
    const uint16_t *theirs = membership_keys(membership, other);
    while (*ours && *theirs) {
        int order = (*ours & PKEY_BASE) - (*theirs & PKEY_BASE);
        if (order == 0 && (*ours | *theirs) & PKEY_FULL_MEMBER)
            return *ours;
        ours += order <= 0;
        theirs += order >= 0;
    }
    return 0;
}
