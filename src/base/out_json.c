#include "base/out_format.h"

static bool is_array(const struct out_level *level)
{
    return level->nesting != OUT_OBJECT && level->nesting != OUT_LINE;
}

static void start_member(struct out *out, unsigned depth, const char *key)
{
    if (depth > 0 && out->levels[depth].members)
        buffer_add_char(&out->pending, ',');
    if (!is_array(&out->levels[depth])) {
        buffer_add_char(&out->pending, '"');
        buffer_add_string(&out->pending, key);
        buffer_add_string(&out->pending, "\":");
    }
}

static void add_escaped(struct out *out, const char *text, size_t length)
{
    out->scratch.length = 0;
    buffer_add_harmless(&out->scratch, text, length);
    for (const char *rest = out->scratch.bytes;; rest++) {
        size_t plain = strcspn(rest, "\"\\");
        buffer_add(&out->pending, rest, plain);
        rest += plain;
        if (!*rest)
            return;
        buffer_add_char(&out->pending, '\\');
        buffer_add_char(&out->pending, *rest);
    }
}

static void json_begin(struct out *out)
{
    const struct out_level *level = &out->levels[out->depth];
    start_member(out, out->depth - 1, level->key);
    buffer_add_char(&out->pending, is_array(level) ? '[' : '{');
}

static void json_end(struct out *out)
{
    buffer_add_char(&out->pending, is_array(&out->levels[out->depth]) ? ']' : '}');
    if (out->depth == 1)
        buffer_add_char(&out->pending, '\n');
}

static void json_value(struct out *out, const char *key, enum out_value kind, const char *text,
                       size_t length)
{
    start_member(out, out->depth, key);
    if (kind != OUT_BARE)
        buffer_add_char(&out->pending, '"');
    if (kind == OUT_STRING)
        add_escaped(out, text, length);
    else
        buffer_add(&out->pending, text, length);
    if (kind != OUT_BARE)
        buffer_add_char(&out->pending, '"');
    if (out->depth == 0)
        buffer_add_char(&out->pending, '\n');
}

const struct out_syntax out_json_syntax = {json_begin, json_end, json_value};
