/* A growable run of bytes, always followed by a zero so that it can serve as a string. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <string.h>

struct buffer {
    char *bytes; /* NULL until something is added */
    size_t length;
    size_t room;
};

void buffer_grow(struct buffer *buffer, size_t more);

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
    if (!buffer->bytes || buffer->length + length >= buffer->room)
        buffer_grow(buffer, length);
    memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
    buffer->bytes[buffer->length] = '\0';
}

static inline void buffer_add_string(struct buffer *buffer, const char *string)
{
    buffer_add(buffer, string, strlen(string));
}

static inline void buffer_add_char(struct buffer *buffer, char character)
{
    buffer_add(buffer, &character, 1);
}

static inline const char *buffer_string(const struct buffer *buffer)
{
    return buffer->length ? buffer->bytes : "";
}

__attribute__((format(printf, 2, 3))) void buffer_printf(struct buffer *buffer, const char *format,
                                                         ...);
__attribute__((format(printf, 2, 0))) void buffer_vprintf(struct buffer *buffer, const char *format,
                                                          va_list arguments);

/* Adds anyone's text so that it cannot act on a terminal: controls, invisible formatting and bytes
 * that are not UTF-8 each become U+FFFD. */
void buffer_add_harmless(struct buffer *buffer, const char *text, size_t length);

void buffer_free(struct buffer *buffer);
