/* What `get`, `set` and `sa` share: their lists, and the key that they may send. */
#pragma once

#include "cli/command.h"
#include "wire/catalog.h"

/* These report, and return the exit status. */
int list_attributes(bool of_sa, bool json);
/* For completion. */
void offer_attributes(void);
void offer_records(void);

int list_fields(const struct attribute *attribute, bool json);

/* A uint64_t, from a file, since anyone can read a command line. */
bool flag_key_file(const struct flag *flag, const char *text, struct error *error);

#define FLAG_KEY_FILE(help, target)                              \
    {                                                            \
        "key-file", 0, "FILE", help, flag_key_file, target, 0, 0 \
    }
#define FLAG_SHOW_KEYS(target) FLAG_SWITCH("show-keys", 0, "print keys too", target)
