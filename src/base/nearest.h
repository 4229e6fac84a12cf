/* Names as people type them, and "did you mean".
 *
 *   struct nearest nearest = nearest_to(typed);
 *   for (each name) nearest_offer(&nearest, name);
 *   return FAIL(error, ERROR_INPUT, "no field '%s'%s", typed, nearest_hint(&nearest)); */
#pragma once

#include <stdbool.h>

/* Longer names are compared by their beginnings. */
enum { NEAREST_MAX_NAME = 96 };

struct nearest {
    const char *typed;
    unsigned distance;
    char best[NEAREST_MAX_NAME]; /* empty while nothing comes close */
    char hint[NEAREST_MAX_NAME + 24];
};

/* Equal but for letter case, spaces, '_' and '-': PortInfo, port_info and portinfo are one name. */
bool names_alike(const char *a, const char *b);

struct nearest nearest_to(const char *typed);
void nearest_offer(struct nearest *nearest, const char *name);
/* "; did you mean 'NAME'?", or "" if no name came close. */
const char *nearest_hint(struct nearest *nearest);
