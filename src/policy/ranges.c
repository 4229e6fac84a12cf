#include "policy/ranges.h"

#include "base/line.h"
#include "policy/membership.h"

void ranges_add(struct ranges *ranges, uint64_t first, uint64_t last)
{
    ARRAY_PUSH(ranges->list, (struct range){first, last});
}

static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left;
    const struct range *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

void ranges_settle(struct ranges *ranges)
{
    struct range *list = ranges->list.at;
    if (!ranges->list.count)
        return;
    qsort(list, ranges->list.count, sizeof *list, compare_ranges);
    uint32_t kept = 0;
    for (uint32_t i = 1; i < ranges->list.count; i++) {
        if (list[i].first > list[kept].last)
            list[++kept] = list[i];
        else if (list[i].last > list[kept].last)
            list[kept].last = list[i].last;
    }
    ranges->list.count = kept + 1;
}

bool ranges_hold(const struct ranges *ranges, uint64_t value)
{
    uint32_t low = 0;
    uint32_t high = ranges->list.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (ranges->list.at[middle].last < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low < ranges->list.count && ranges->list.at[low].first <= value;
}

bool ranges_read(struct ranges *ranges, char *text, uint64_t most, struct error *error)
{
    char *item = line_word(&text, ",");
    if (!item)
        return FAIL(error, ERROR_INPUT, "expected numbers or ranges, as in 7-9, 11");
    for (; item; item = line_word(&text, ",")) {
        uint64_t first;
        uint64_t last;
        const char *from = line_cut(&item, "-");
        if (!word_number(from, 0, most, &first, error) ||
            !word_number(item ? line_trim(item) : from, first, most, &last, error))
            return false;
        ranges_add(ranges, first, last);
    }
    return true;
}

bool ranges_read_pkeys(struct ranges *ranges, char *text, struct error *error)
{
    struct ranges written = {0};
    bool valid = ranges_read(&written, text, UINT16_MAX, error);
    FOR_EACH (range, written.list) {
        if (range->first <= PKEY_BASE)
            ranges_add(ranges, range->first, range->last < PKEY_BASE ? range->last : PKEY_BASE);
        if (range->last > PKEY_BASE)
            ranges_add(ranges, range->first > PKEY_BASE ? range->first & PKEY_BASE : 0,
                       range->last & PKEY_BASE);
    }
    ARRAY_FREE(written.list);
    return valid;
}
