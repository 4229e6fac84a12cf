#include "wire/spell.h"

#include "base/digits.h"

enum { GROUPS = 8, IPV4_SIZE = 4 };

static char *spell_numbers(char *text, const uint8_t *numbers, size_t count, char separator)
{
    text = digits_decimal(text, numbers[0]);
    for (size_t i = 1; i < count; i++) {
        *text++ = separator;
        text = digits_decimal(text, numbers[i]);
    }
    return text;
}

char *spell_ipv4(char *text, const uint8_t *address)
{
    return spell_numbers(text, address, IPV4_SIZE, '.');
}

char *spell_route(char *text, const uint8_t *ports, size_t count)
{
    return spell_numbers(text, ports, count, ',');
}

char *spell_gid(char *text, const uint8_t *gid)
{
    unsigned groups[GROUPS];
    unsigned gap_end = 0, gap = 0; /* the first of the longest runs of zeros */
    for (unsigned i = 0, run = 0; i < GROUPS; i++) {
        groups[i] = (unsigned)wire_get(gid + 2 * i, 0, 16);
        run = groups[i] ? 0 : run + 1;
        if (run > gap && run > 1) {
            gap = run;
            gap_end = i + 1;
        }
    }
    if (gap == 5 && gap_end == 5 && groups[5] == UINT16_MAX)
        return spell_ipv4(stpcpy(text, "::ffff:"), gid + 2 * GROUPS - IPV4_SIZE);

    for (unsigned i = 0; i < GROUPS; i++) {
        if (i + gap == gap_end && gap) {
            text = mempcpy(text, "::", 2);
            i = gap_end - 1;
            continue;
        }
        if (i != 0 && i != gap_end)
            *text++ = ':';
        text = digits_hex(text, groups[i], (35U - (unsigned)__builtin_clz(groups[i] | 1)) / 4);
    }
    return text;
}
