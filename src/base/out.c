#include "base/out.h"

#include <assert.h>
#include <math.h>

#include "base/digits.h"
#include "base/out_format.h"

enum { WRITE_AT_BYTES = 1 << 16 };

struct out *out_open(FILE *stream, enum out_format format)
{
    struct out *out = NEW(struct out);
    out->syntax = format == OUT_JSON ? &out_json_syntax : &out_text_syntax;
    out->stream = stream;
    out->levels[0] = (struct out_level){.nesting = OUT_LIST, .headed = true};
    return out;
}

void out_flush(struct out *out)
{
    fwrite(buffer_string(&out->pending), 1, out->pending.length, out->stream);
    fflush(out->stream);
    out->pending.length = 0;
}

bool out_close(struct out *out)
{
    assert(out->depth == 0);
    out_flush(out);
    bool written = !ferror(out->stream);
    buffer_free(&out->pending);
    buffer_free(&out->scratch);
    free(out);
    return written;
}

char *out_close_string(struct out *out)
{
    assert(out->depth == 0);
    size_t length = out->pending.length;
    char *text = alloc_printf("%.*s", (int)(length ? length - 1 : 0), buffer_string(&out->pending));
    buffer_free(&out->pending);
    buffer_free(&out->scratch);
    free(out);
    return text;
}

static void count_member(struct out *out)
{
    out->levels[out->depth].members++;
    if (out->pending.length >= WRITE_AT_BYTES && out->stream)
        out_flush(out);
}

static void begin(struct out *out, const char *key, enum out_nesting nesting)
{
    assert(out->depth + 1 < OUT_MAX_DEPTH);
    out->levels[++out->depth] = (struct out_level){.nesting = nesting, .key = key};
    out->syntax->begin(out);
}

void out_object(struct out *out, const char *key)
{
    begin(out, key, OUT_OBJECT);
}

void out_line(struct out *out, const char *key)
{
    begin(out, key, OUT_LINE);
}

void out_list(struct out *out, const char *key)
{
    begin(out, key, OUT_LIST);
}

void out_row(struct out *out, const char *key)
{
    begin(out, key, OUT_ROW);
}

void out_table(struct out *out, const char *key)
{
    begin(out, key, OUT_TABLE);
}

void out_end(struct out *out)
{
    assert(out->depth > 0);
    out->syntax->end(out);
    out->depth--;
    count_member(out);
}

static void value(struct out *out, const char *key, enum out_value kind, const char *text,
                  size_t length)
{
    out->syntax->value(out, key, kind, text, length);
    count_member(out);
}

void out_uint(struct out *out, const char *key, uint64_t number)
{
    char text[DECIMAL_SIZE];
    value(out, key, OUT_BARE, text, (size_t)(digits_decimal(text, number) - text));
}

void out_hex(struct out *out, const char *key, uint64_t number, unsigned digits)
{
    assert(digits <= 16);
    char text[2 + 16] = "0x";
    digits_hex(text + 2, number, digits);
    value(out, key, OUT_WORD, text, 2 + digits);
}

void out_real(struct out *out, const char *key, double number, int decimals)
{
    char text[400] = "null";
    if (isfinite(number))
        snprintf(text, sizeof text, "%.*f", decimals, number);
    value(out, key, OUT_BARE, text, strlen(text));
}

void out_bool(struct out *out, const char *key, bool truth)
{
    const char *text = truth ? "true" : "false";
    value(out, key, OUT_BARE, text, strlen(text));
}

void out_word(struct out *out, const char *key, const char *word, size_t length)
{
    value(out, key, OUT_WORD, word, length);
}

void out_text(struct out *out, const char *key, const char *text, size_t length)
{
    value(out, key, OUT_STRING, text, length);
}

void out_string(struct out *out, const char *key, const char *string)
{
    out_text(out, key, string, strlen(string));
}

void out_printf(struct out *out, const char *key, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    out_text(out, key, text.bytes, text.length);
    buffer_free(&text);
}
