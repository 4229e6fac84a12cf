/* Reads the words that follow a fault's verb. */
#pragma once

#include "sim/fault_words.h"
#include "sim/state.h"

struct order {
    struct sim *sim;
    const char *verb;
    const char *const *words; /* after the verb */
    unsigned count;
    struct out *out;
    struct error *error;
};

/* Names are the fabric's, and LIDs those that the devices hold now. */
bool order_node(const struct order *order, const char *name, uint32_t *node);
/* A port with a socket. An adapter's name alone stands for its first cabled port. */
bool order_port(const struct order *order, const char *name, uint32_t *port);
bool order_cabled_port(const struct order *order, const char *name, uint32_t *port);

/* A NAME=VALUE that a verb takes. */
struct order_setting {
    const char *name;
    enum { SETTING_NUMBER, SETTING_TIME, SETTING_PERCENT } kind;
    void *target;  /* a double for a percentage, else a uint64_t */
    uint64_t most; /* of a number */
};

/* Reads the words from `first` on. The list ends with a NULL name. */
bool order_settings(const struct order *order, unsigned first,
                    const struct order_setting *settings);

/* The text after NAME=, or NULL with the error set. */
const char *order_split(const struct order *order, const char *word, char *name, size_t room);

/* A decimal number that is not negative. Returns the text after it, or NULL. */
const char *order_real(const char *text, double *value);
