/* Writes a packet: as one line, or with every field. */
#pragma once

#include <time.h>

#include "capture/explain.h"
#include "wire/print.h"

/* Set `out` and `keys`, and zero the rest. */
struct display {
    struct out *out;
    enum wire_keys keys;
    time_t second; /* the one that `stamp` spells */
    char stamp[sizeof "2026-01-31T23:59:59+0100"];
};

void show_line(struct display *display, const struct packet *packet);
void show_fields(struct display *display, const struct packet *packet);

/* "sa GetTable NodeRecord", with numbers for what has no name. No zero follows the end. */
enum { SUBJECT_SIZE = 96 };
char *spell_subject(char *text, const struct packet *packet);
