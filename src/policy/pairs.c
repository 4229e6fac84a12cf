#include "policy/pairs.h"

#include "base/alloc.h"
#include "base/line.h"

static bool take_pair(char *item, const struct pair_form *form, struct pair *pair,
                      struct error *error)
{
    const char *first = line_cut(&item, ":");
    if (!item != !form->most.second)
        return FAIL(error, ERROR_INPUT, "expected %s at \"%.40s\"", form->shape, first);
    return word_number(first, 0, form->most.first, &pair->first, error) &&
           (!item || word_number(line_trim(item), 0, form->most.second, &pair->second, error));
}

unsigned pairs_read(const char *text, const struct pair_form *form, struct pair *pairs,
                    struct error *error)
{
    char *copy = alloc_printf("%s", text);
    char *rest = copy;
    unsigned count = 0;
    bool valid = true;
    /* A comma may end the list, but a gap within it would shift everything after. */
    while (valid && (!count || (rest && *line_trim(rest)))) {
        if (count == form->room)
            valid = FAIL(error, ERROR_INPUT, "more than the %u entries that fit", form->room);
        else
            valid = take_pair(line_cut(&rest, ","), form, &pairs[count++], error);
    }
    free(copy);
    return valid ? count : 0;
}
