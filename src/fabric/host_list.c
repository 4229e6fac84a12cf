#include "fabric/host_list.h"

#include <stdio.h>
#include <stdlib.h>

#include "fabric/cursor.h"

enum { MAX_DIGITS = 9 };

/* "node007" is the stem "node" and the number 7 in three digits. */
struct numbered {
    const char *name;
    int stem;
    int digits;
    uint32_t number;
};

static struct numbered split_name(const char *name)
{
    int length = (int)strlen(name), stem = length;
    while (stem > 0 && length - stem < MAX_DIGITS && is_digit(name[stem - 1]))
        stem--;
    return (struct numbered){name, stem, length - stem, (uint32_t)strtoul(name + stem, NULL, 10)};
}

static int compare_stems(struct numbered a, struct numbered b)
{
    int order = strncmp(a.name, b.name, (size_t)(a.stem < b.stem ? a.stem : b.stem));
    return order ? order : a.stem - b.stem;
}

static int compare_names(const void *left, const void *right)
{
    struct numbered a = split_name(*(const char *const *)left);
    struct numbered b = split_name(*(const char *const *)right);
    int order = compare_stems(a, b);
    if (!order)
        order = a.digits - b.digits;
    return order ? order : strcmp(a.name, b.name);
}

/* A range pads all its numbers to the width of its first. */
static bool continues(struct numbered first, struct numbered last, struct numbered next)
{
    return next.number == last.number + 1 &&
           snprintf(NULL, 0, "%0*u", first.digits, next.number) == next.digits;
}

static void add_ranges(struct buffer *text, const char **names, uint32_t count)
{
    for (uint32_t start = 0, end; start < count; start = end) {
        struct numbered first = split_name(names[start]), last = first;
        for (end = start + 1; end < count && continues(first, last, split_name(names[end])); end++)
            last = split_name(names[end]);
        buffer_printf(text, "%s%s", start ? "," : "", first.name + first.stem);
        if (end - start > 1)
            buffer_printf(text, "-%s", last.name + last.stem);
    }
}

static uint32_t sort_unique(const char **names, uint32_t count)
{
    uint32_t kept = 0;
    if (count)
        qsort(names, count, sizeof *names, compare_names);
    for (uint32_t i = 0; i < count; i++)
        if (!kept || strcmp(names[kept - 1], names[i]) != 0)
            names[kept++] = names[i];
    return kept;
}

void host_list_add(struct buffer *text, const char **names, uint32_t count)
{
    count = sort_unique(names, count);
    for (uint32_t start = 0, end; start < count; start = end) {
        struct numbered first = split_name(names[start]);
        end = start + 1;
        while (first.digits && end < count && compare_stems(first, split_name(names[end])) == 0)
            end++;
        buffer_add_string(text, start ? "," : "");
        if (end - start == 1) {
            buffer_add_string(text, first.name);
            continue;
        }
        buffer_printf(text, "%.*s[", first.stem, first.name);
        add_ranges(text, names + start, end - start);
        buffer_add_char(text, ']');
    }
}
