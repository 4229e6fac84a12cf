#include <assert.h>
#include <uniwidth.h>

#include "base/out_format.h"

enum { INDENT = 2, COLUMN_GAP = 2, MAX_COLUMNS = 32 };

struct column {
    const char *name;
    size_t width;
    bool holds_numbers;
};

static void add_spaces(struct out *out, size_t count)
{
    while (count--)
        buffer_add_char(&out->pending, ' ');
}

static void end_line(struct out *out)
{
    while (out->pending.length && out->pending.bytes[out->pending.length - 1] == ' ')
        out->pending.length--;
    buffer_add_char(&out->pending, '\n');
}

/* A key is written only once something stands under it, so an empty list leaves no trace. */
static void add_headings(struct out *out, unsigned depth)
{
    if (out->levels[depth].headed)
        return;
    add_headings(out, depth - 1);
    out->levels[depth].headed = true;
    if (out->levels[depth].key) {
        add_spaces(out, out->levels[depth - 1].indent);
        buffer_printf(&out->pending, "%s:\n", out->levels[depth].key);
    }
}

static void start_member(struct out *out, unsigned depth, const char *key)
{
    const struct out_level *level = &out->levels[depth];
    if (!level->on_one_line) {
        add_headings(out, depth);
        add_spaces(out, level->indent);
    } else if (level->members) {
        buffer_add_char(&out->pending, ' ');
    }
    if (key) {
        buffer_add_string(&out->pending, key);
        buffer_add_string(&out->pending, level->on_one_line ? "=" : ": ");
    }
}

static size_t width_of(const char *text)
{
    return (size_t)u8_strwidth((const uint8_t *)text, "UTF-8");
}

static size_t find_column(const struct column *columns, size_t count, const char *name)
{
    size_t at = 0;
    while (at < count && strcmp(columns[at].name, name) != 0)
        at++;
    return at;
}

static size_t measure_columns(const struct out *out, struct column *columns)
{
    size_t count = 0;
    FOR_EACH (cell, out->cells) {
        size_t at = find_column(columns, count, cell->column);
        assert(at < MAX_COLUMNS);
        if (at == count)
            columns[count++] = (struct column){cell->column, strlen(cell->column), cell->is_number};
        if (width_of(cell->text) > columns[at].width)
            columns[at].width = width_of(cell->text);
    }
    return count;
}

static void add_row(struct out *out, const struct column *columns, size_t count, const char **texts)
{
    add_spaces(out, out->levels[out->depth].indent);
    for (size_t i = 0; i < count; i++) {
        const char *text = texts[i] ? texts[i] : "";
        size_t padding = columns[i].width - width_of(text);
        add_spaces(out, columns[i].holds_numbers ? padding : 0);
        buffer_add_string(&out->pending, text);
        add_spaces(out, (columns[i].holds_numbers ? 0 : padding) + COLUMN_GAP);
        texts[i] = NULL;
    }
    end_line(out);
}

static void add_table(struct out *out)
{
    struct column columns[MAX_COLUMNS];
    const char *texts[MAX_COLUMNS];
    size_t count = measure_columns(out, columns);
    add_headings(out, out->depth);
    for (size_t i = 0; i < count; i++)
        texts[i] = columns[i].name;
    add_row(out, columns, count, texts);

    for (uint32_t i = 0; i < out->cells.count; i++) {
        const struct out_cell *cell = &out->cells.at[i];
        texts[find_column(columns, count, cell->column)] = cell->text;
        if (i + 1 == out->cells.count || cell[1].row != cell->row)
            add_row(out, columns, count, texts);
    }
    FOR_EACH (cell, out->cells)
        free(cell->text);
    ARRAY_FREE(out->cells);
}

static void text_begin(struct out *out)
{
    struct out_level *level = &out->levels[out->depth];
    const struct out_level *outer = level - 1;
    level->indent = outer->indent + (level->key ? INDENT : 0);
    level->on_one_line =
        outer->on_one_line || level->nesting == OUT_LINE || level->nesting == OUT_ROW;
    if (level->on_one_line)
        start_member(out, out->depth - 1, level->key);
    else if (level->nesting == OUT_OBJECT && outer->nesting == OUT_LIST && outer->members)
        buffer_add_char(&out->pending, '\n');
    if (outer->on_one_line)
        buffer_add_char(&out->pending, '(');
}

static void text_end(struct out *out)
{
    const struct out_level *level = &out->levels[out->depth];
    if (level[-1].on_one_line)
        buffer_add_char(&out->pending, ')');
    else if (level->on_one_line)
        end_line(out);
    else if (level->nesting == OUT_TABLE && out->cells.count)
        add_table(out);
}

static void text_value(struct out *out, const char *key, enum out_value kind, const char *text,
                       size_t length)
{
    const struct out_level *level = &out->levels[out->depth];
    if (out->depth > 0 && level[-1].nesting == OUT_TABLE && !level->on_one_line) {
        struct buffer cell = {0};
        buffer_add_harmless(&cell, text, length);
        ARRAY_PUSH(out->cells,
                   (struct out_cell){key, cell.bytes, level[-1].members, kind == OUT_BARE});
        return;
    }
    start_member(out, out->depth, key);
    if (kind == OUT_STRING)
        buffer_add_harmless(&out->pending, text, length);
    else
        buffer_add(&out->pending, text, length);
    if (!level->on_one_line)
        end_line(out);
}

const struct out_syntax out_text_syntax = {text_begin, text_end, text_value};
