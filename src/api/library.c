#include <stdio.h>

#include "api/objects.h"

_Static_assert((int)IBW_FAULT == ERROR_FAULT && (int)IBW_INPUT == ERROR_INPUT &&
                   (int)IBW_UNREACHABLE == ERROR_UNREACHABLE,
               "the public kinds are the internal ones");

const char *ibw_version(void)
{
    return IBWEAVE_VERSION;
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

bool public_fail(ibw_error *error, const struct error *cause)
{
    if (!error)
        return false;
    struct buffer text = {0};
    buffer_add_harmless(&text, cause->text, strlen(cause->text));
    size_t length = strnlen(buffer_string(&text), sizeof error->text - 1);
    while (length && continues_character(text.bytes[length]))
        length--;
    snprintf(error->text, length + 1, "%s", buffer_string(&text));
    error->kind = (enum ibw_error_kind)cause->kind;
    buffer_free(&text);
    return false;
}
