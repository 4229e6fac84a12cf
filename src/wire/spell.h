/* Addresses as text. Each returns the end, and writes no zero there. */
#pragma once

#include <stddef.h>

#include "wire/mad.h"

enum { SPELLING_SIZE = 4 * (MAX_HOPS + 1) };

/* As IPv6 addresses are written. inet_ntop calls sprintf for each group, at many times the cost. */
char *spell_gid(char *text, const uint8_t *gid);
char *spell_ipv4(char *text, const uint8_t *address);

/* As the stock tools take a directed route: 0,1,17. It has at least one port. */
char *spell_route(char *text, const uint8_t *ports, size_t count);
