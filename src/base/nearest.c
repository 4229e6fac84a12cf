#include "base/nearest.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static const char *skip_separators(const char *name)
{
    return name + strspn(name, " _-");
}

bool names_alike(const char *a, const char *b)
{
    for (;; a++, b++) {
        a = skip_separators(a);
        b = skip_separators(b);
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
        if (!*a)
            return true;
    }
}

static unsigned simplify(const char *name, char simple[NEAREST_MAX_NAME])
{
    unsigned length = 0;
    for (; *(name = skip_separators(name)) && length < NEAREST_MAX_NAME - 1; name++)
        simple[length++] = (char)tolower((unsigned char)*name);
    simple[length] = '\0';
    return length;
}

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

/* How many letters must be added, dropped, changed or swapped with a neighbour. */
static unsigned edits_between(const char *a, unsigned a_length, const char *b, unsigned b_length)
{
    unsigned rows[3][NEAREST_MAX_NAME] = {0};
    for (unsigned i = 0; i <= a_length; i++) {
        unsigned *row = rows[i % 3];
        const unsigned *above = rows[(i + 2) % 3];
        const unsigned *two_above = rows[(i + 1) % 3];
        for (unsigned j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

struct nearest nearest_to(const char *typed)
{
    return (struct nearest){.typed = typed, .distance = UINT_MAX};
}

void nearest_offer(struct nearest *nearest, const char *name)
{
    char typed[NEAREST_MAX_NAME];
    char offered[NEAREST_MAX_NAME];
    unsigned typed_length = simplify(nearest->typed, typed);
    unsigned offered_length = simplify(name, offered);
    unsigned distance = edits_between(typed, typed_length, offered, offered_length);
    bool is_part = typed_length >= 3 && strstr(offered, typed);
    if ((is_part || distance <= (typed_length + 1) / 3) && distance < nearest->distance) {
        nearest->distance = distance;
        snprintf(nearest->best, sizeof nearest->best, "%s", name);
    }
}

const char *nearest_hint(struct nearest *nearest)
{
    snprintf(nearest->hint, sizeof nearest->hint, "; did you mean '%s'?", nearest->best);
    return nearest->best[0] ? nearest->hint : "";
}
