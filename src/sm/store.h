/* The folder that a manager keeps its state in. */
#pragma once

#include "base/error.h"

struct store {
    char *folder;
    int lock; /* negative if the store is only read */
};

/* For writing, the folder is made, and locked against a second manager. */
bool store_open(struct store *store, const char *folder, bool for_writing, struct error *error);
void store_close(struct store *store);

/* The path of a file in the folder, to free; NULL if there is no such file. */
char *store_find(const struct store *store, const char *name);
