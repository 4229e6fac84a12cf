#include "capture/address.h"

#include <arpa/inet.h>

#include "base/digits.h"
#include "base/number.h"
#include "base/random.h"
#include "wire/parse.h"

static const char origin[] = "origin";

void address_set(struct address *address, enum address_kind kind, const void *bytes, size_t length)
{
    address->kind = (uint8_t)kind;
    address->length = (uint8_t)length;
    memcpy(address->bytes, bytes, length);
}

void address_set_lid(struct address *address, unsigned lid)
{
    address->kind = ADDRESS_LID;
    address->length = 2;
    wire_put(address->bytes, 0, 16, lid);
}

void address_set_route(struct address *address, const uint8_t *ports, unsigned hops)
{
    address->kind = ADDRESS_ROUTE;
    address->length = (uint8_t)(hops + 1);
    if (hops)
        memcpy(address->bytes, ports, sizeof address->bytes);
    address->bytes[0] = 0;
}

uint64_t address_key(const struct address *address)
{
    return hash_text((const char *)address, offsetof(struct address, bytes) + address->length);
}

char *address_spell(char *text, const struct address *address)
{
    switch (address->kind) {
    case ADDRESS_LID:
        return digits_decimal(text, address_lid(address));
    case ADDRESS_ROUTE:
        return address->length > 1 ? spell_route(text, address->bytes, address->length)
                                   : mempcpy(text, origin, strlen(origin));
    case ADDRESS_IPV4:
        return spell_ipv4(text, address->bytes);
    case ADDRESS_GID:
        return spell_gid(text, address->bytes);
    default:
        return mempcpy(text, "?", 1);
    }
}

bool address_parse(struct address *address, const char *text, struct error *error)
{
    const struct wire_field *route = &smp_layout.fields[smp_field_initial_path];
    uint8_t bytes[sizeof address->bytes];
    uint64_t lid;
    unsigned hops = 0;
    for (const char *rest = text; (rest = strchr(rest, ',')); rest++)
        hops++;
    if (strcasecmp(text, origin) == 0)
        address_set_route(address, NULL, 0);
    else if (number_parse(text, &lid) && lid <= LID_PERMISSIVE)
        address_set_lid(address, (unsigned)lid);
    else if (inet_pton(AF_INET, text, bytes) == 1)
        address_set(address, ADDRESS_IPV4, bytes, sizeof(struct in_addr));
    else if (inet_pton(AF_INET6, text, bytes) == 1)
        address_set(address, ADDRESS_GID, bytes, sizeof(struct in6_addr));
    else if (hops && wire_parse_value(route, text, bytes, 0, error) && !bytes[0])
        address_set_route(address, bytes, hops);
    else
        return FAIL(error, ERROR_INPUT,
                    "'%s' is no LID, IP address, or directed route such as 0,1,7 or %s", text,
                    origin);
    return true;
}
