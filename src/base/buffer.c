#include "base/buffer.h"

#include <stdint.h>
#include <stdio.h>
#include <unictype.h>
#include <unistr.h>

#include "base/alloc.h"

void buffer_grow(struct buffer *buffer, size_t more)
{
    buffer->room = 2 * (buffer->length + more) + 64;
    buffer->bytes = alloc_resize(buffer->bytes, buffer->room, 1);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
    if (!buffer->bytes)
        buffer_grow(buffer, 0);
    for (;;) {
        size_t spare = buffer->room - buffer->length;
        va_list copy;
        va_copy(copy, arguments);
        size_t length = (size_t)vsnprintf(buffer->bytes + buffer->length, spare, format, copy);
        va_end(copy);
        if (length < spare) {
            buffer->length += length;
            return;
        }
        buffer_grow(buffer, length);
    }
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void buffer_add_harmless(struct buffer *buffer, const char *text, size_t length)
{
    const uint32_t unsafe =
        UC_CATEGORY_MASK_Cc | UC_CATEGORY_MASK_Cf | UC_CATEGORY_MASK_Zl | UC_CATEGORY_MASK_Zp;
    size_t kept = 0;
    for (size_t at = 0; at < length;) {
        if (text[at] >= ' ' && text[at] <= '~') {
            at++;
            continue;
        }
        ucs4_t character;
        size_t size = (size_t)u8_mbtouc(&character, (const uint8_t *)text + at, length - at);
        if (character == 0xfffd || uc_is_general_category_withtable(character, unsafe)) {
            buffer_add(buffer, text + kept, at - kept);
            buffer_add_string(buffer, "\ufffd");
            kept = at + size;
        }
        at += size;
    }
    buffer_add(buffer, text + kept, length - kept);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
