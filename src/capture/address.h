/* One end of a packet, in the terms that mean most to an operator. */
#pragma once

#include "base/error.h"
#include "wire/spell.h"

enum address_kind { ADDRESS_NONE, ADDRESS_LID, ADDRESS_ROUTE, ADDRESS_IPV4, ADDRESS_GID };

struct address {
    uint8_t kind;
    uint8_t length;
    uint8_t bytes[MAX_HOPS + 1];
};

void address_set(struct address *address, enum address_kind kind, const void *bytes, size_t length);
void address_set_lid(struct address *address, unsigned lid);
/* `ports` is as in an SMP, and may be NULL for no hops: the route's origin. */
void address_set_route(struct address *address, const uint8_t *ports, unsigned hops);

static inline uint16_t address_lid(const struct address *address)
{
    return (uint16_t)wire_get(address->bytes, 0, 16);
}

/* A hash that is never 0. */
uint64_t address_key(const struct address *address);

/* Writes at most SPELLING_SIZE bytes with no zero after them, and returns the end. */
char *address_spell(char *text, const struct address *address);
bool address_parse(struct address *address, const char *text, struct error *error);
