#pragma once

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* The whole text as a decimal number, or a hexadecimal one after 0x. A leading 0 is not octal. */
static inline bool number_parse(const char *text, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, text[0] == '0' && tolower(text[1]) == 'x' ? 16 : 10);
    return isdigit((unsigned char)text[0]) && *end == '\0' && errno == 0;
}
