#include "fabric/cable_table.h"

#include "fabric/label.h"

enum { MAX_CELLS = 64, MAX_NAME_LENGTH = 255 };

#define SEPARATORS ",;\t|"
#define NO_BREAK_SPACE "\u00a0"

struct row {
    const char *cells[MAX_CELLS]; /* trimmed; "" past the last */
    unsigned count;
    unsigned filled;
};

struct reader {
    struct cable_plan *plan;
    struct text_file *file;
    char separator;
    bool has_columns;
    unsigned node_column[2];
    unsigned port_column[2];
    struct guid_map device_by_name;
};

/* The one that most lines hold three times or more, outside quotes. */
static char find_separator(const char *text)
{
    size_t lines[sizeof SEPARATORS] = {0}, in_line[sizeof SEPARATORS] = {0}, best = 0;
    bool quoted = false;
    for (const char *at = text; *at; at++) {
        const char *separator = strchr(SEPARATORS, *at);
        quoted ^= *at == '"';
        if (*at == '\n' || *at == '\r')
            memset(in_line, 0, sizeof in_line);
        else if (separator && !quoted && ++in_line[separator - SEPARATORS] == 3)
            lines[separator - SEPARATORS]++;
    }
    for (size_t i = 1; SEPARATORS[i]; i++)
        best = lines[i] > lines[best] ? i : best;
    return SEPARATORS[best];
}

static const char *trim(char *start, char *end)
{
    const size_t wide = strlen(NO_BREAK_SPACE);
    for (;;) {
        if (start < end && is_blank(end[-1]))
            end--;
        else if (start < end && is_blank(*start))
            start++;
        else if (start + wide <= end && memcmp(end - wide, NO_BREAK_SPACE, wide) == 0)
            end -= wide;
        else if (start + wide <= end && memcmp(start, NO_BREAK_SPACE, wide) == 0)
            start += wide;
        else
            break;
    }
    *end = '\0';
    return start;
}

/* Takes the quotes off in place. A quoted cell may go on over further lines. */
static bool take_quoted(struct reader *reader, char **cursor, char **end, struct error *error)
{
    struct text_file opening = *reader->file;
    char *at = *cursor + 1, *to = *cursor;
    while (*at != '"' || *++at == '"') {
        if (*at) {
            *to++ = *at++;
        } else if ((at = text_file_next_line(reader->file))) {
            *to++ = ' ';
        } else {
            return FAIL_AT_LINE(&opening, error, "a quote is never closed");
        }
    }
    *cursor = at;
    *end = to;
    return true;
}

static bool split_row(struct reader *reader, char *at, struct row *row, struct error *error)
{
    const char stops[] = {reader->separator, '\0'};
    for (bool more = true; more; at++) {
        at += strspn(at, " ");
        char *start = at, *end = NULL;
        if (*at == '"' && !take_quoted(reader, &at, &end, error))
            return false;
        at += end ? strspn(at, " ") : strcspn(at, stops);
        if (*at && *at != reader->separator)
            return FAIL_AT_LINE(reader->file, error, "unexpected text after a closing quote");
        more = *at;
        const char *cell = trim(start, end ? end : at);
        if (row->count < MAX_CELLS) {
            row->cells[row->count++] = cell;
            row->filled += *cell != '\0';
        }
    }
    for (unsigned i = row->count; i < MAX_CELLS; i++)
        row->cells[i] = "";
    return true;
}

/* 7, 07, P7, "port 7", or the 7.0 of a spreadsheet. */
static bool parse_port(const char *at, uint32_t *number)
{
    if (!take_word(&at, "port"))
        take_word(&at, "p");
    if (!take_decimal(&at, number))
        return false;
    size_t zeros = *at == '.' || *at == ',' ? strspn(at + 1, "0") : 0;
    if (zeros == 1 || zeros == 2)
        at += 1 + zeros;
    return at_end(at);
}

static bool holds_port_number(const struct row *row)
{
    uint32_t number;
    for (unsigned i = 0; i < row->count; i++)
        if (parse_port(row->cells[i], &number))
            return true;
    return false;
}

/* A heading with two cells that speak of ports tells the columns. Where it has more than four, each
 * node is the column before its port. */
static bool take_heading(struct reader *reader, const struct row *row)
{
    unsigned ports[MAX_CELLS], others[MAX_CELLS], port_count = 0, other_count = 0;
    for (unsigned i = 0; i < row->count; i++) {
        if (strcasestr(row->cells[i], "port"))
            ports[port_count++] = i;
        else if (*row->cells[i])
            others[other_count++] = i;
    }
    if (port_count != 2 || other_count < 2)
        return false;
    bool follow_nodes = ports[0] > others[0] && ports[1] > ports[0] + 1;
    for (unsigned side = 0; side < 2; side++) {
        reader->port_column[side] = ports[side];
        reader->node_column[side] =
            other_count > 2 && follow_nodes ? ports[side] - 1 : others[side];
    }
    return reader->has_columns = true;
}

static void assume_columns(struct reader *reader, const struct row *row)
{
    unsigned first = 0;
    while (first + 4 < row->count && !*row->cells[first])
        first++;
    for (unsigned side = 0; side < 2; side++) {
        reader->node_column[side] = first + 2 * side;
        reader->port_column[side] = first + 2 * side + 1;
    }
    reader->has_columns = true;
}

static uint32_t device_named(struct reader *reader, const char *name)
{
    uint64_t key = label_key(name, strlen(name));
    if (guid_map_get(&reader->device_by_name, key) == NONE) {
        guid_map_put(&reader->device_by_name, key, reader->plan->devices.count);
        ARRAY_PUSH(reader->plan->devices, (struct planned_device){.name = alloc_printf("%s", name),
                                                                  .line = reader->file->line});
    }
    return guid_map_get(&reader->device_by_name, key);
}

static bool take_end(struct reader *reader, const struct row *row, unsigned side,
                     struct planned_end *end, struct error *error)
{
    const char *name = row->cells[reader->node_column[side]];
    const char *port = row->cells[reader->port_column[side]];
    uint32_t number;
    if (!*name || !*port)
        return FAIL_AT_LINE(reader->file, error,
                            "expected node, port, node, port; column %u is empty",
                            (*name ? reader->port_column : reader->node_column)[side] + 1);
    if (strlen(name) > MAX_NAME_LENGTH)
        return FAIL_AT_LINE(reader->file, error, "a name is at most %d bytes long",
                            MAX_NAME_LENGTH);
    if (!parse_port(port, &number) || number < 1 || number > MAX_PORTS)
        return FAIL_AT_LINE(reader->file, error,
                            "column %u holds \"%.40s\", not a port number from 1 to %d",
                            reader->port_column[side] + 1, port, MAX_PORTS);
    *end = (struct planned_end){device_named(reader, name), (uint8_t)number, 0};
    return true;
}

static bool take_row(struct reader *reader, const struct row *row, struct error *error)
{
    bool before_cables = !reader->plan->cables.count;
    /* Titles and headings hold no port number. Among the cables, a lone cell names a section. */
    if (!holds_port_number(row) && (take_heading(reader, row) || before_cables || row->filled <= 1))
        return true;
    if (before_cables && row->filled == 1)
        return true;
    if (!reader->has_columns)
        assume_columns(reader, row);

    struct planned_cable cable = {.line = reader->file->line};
    bool is_spare_port = row->count > reader->port_column[1] &&
                         !*row->cells[reader->node_column[1]] &&
                         !*row->cells[reader->port_column[1]];
    if (is_spare_port)
        return true;
    if (reader->plan->cables.count == CABLE_PLAN_MAX_CABLES)
        return FAIL_AT_LINE(reader->file, error, "more than the limit of %d cables",
                            CABLE_PLAN_MAX_CABLES);
    if (!take_end(reader, row, 0, &cable.ends[0], error) ||
        !take_end(reader, row, 1, &cable.ends[1], error))
        return false;
    ARRAY_PUSH(reader->plan->cables, cable);
    return true;
}

bool cable_table_read(struct cable_plan *plan, struct text_file *file, struct error *error)
{
    struct reader reader = {.plan = plan, .file = file, .separator = find_separator(file->next)};
    bool valid = true;
    for (char *line; valid && (line = text_file_next_line(file));) {
        struct row row = {.count = 0};
        if (*skip_blanks(line) != '#')
            valid = split_row(&reader, line, &row, error) && take_row(&reader, &row, error);
    }
    guid_map_free(&reader.device_by_name);
    if (valid && !plan->cables.count)
        return FAIL(error, ERROR_INPUT,
                    "%s: holds no cable: expected what ibnetdiscover wrote, or rows of node, port, "
                    "node, port with commas, semicolons or tabs between them",
                    file->path);
    return valid;
}
