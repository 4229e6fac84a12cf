/* Every option of opensm.conf that ibweave knows. Reading, help, printing and the manual's table
 * all come from here. */
#pragma once

#include "policy/config.h"

enum option_kind {
    OPTION_DECIMAL,
    OPTION_HEX,
    OPTION_KEY, /* a number that is never shown */
    OPTION_TRUTH,
    OPTION_ENFORCEMENT,
    OPTION_FILE,
    OPTION_LIST,   /* text that the feature's own reader takes apart */
    OPTION_PER_SL, /* "SL VALUE", once for each SL; the text holds them all, a line each */
};

enum option_trait {
    OPTION_AS_FOUND = 1,  /* unless it is given, the fabric keeps what it has */
    OPTION_LOCAL = 2,     /* managers of one fabric may differ in it */
    OPTION_AT_START = 4,  /* a reload does not change it */
    OPTION_MINUS_ONE = 8, /* -1 stands for "not given" */
};

struct config_option {
    const char *name;
    size_t offset; /* of its setting in struct config */
    enum option_kind kind;
    uint64_t preset;
    uint64_t least;
    uint64_t most;
    unsigned traits;
    const char *help; /* NULL where it is a variant of another */
};

/* An option that would change the fabric in a way that ibweave does not. */
struct unbuilt_option {
    const char *name;
    const char *harmless; /* the values that ask for nothing, between spaces */
    const char *what;
};

/* Each table ends with a NULL name. An ignored name may end in '*'. */
extern const struct config_option config_options[];
extern const struct unbuilt_option unbuilt_options[];
extern const char *const ignored_options[];

extern const char *const enforcement_names[ENFORCE_BOTH + 1];

/* In any letter case. NULL if the manager does not act on it. */
const struct config_option *config_option_find(const char *name);

static inline struct setting *option_setting(const struct config_option *option,
                                             const struct config *config)
{
    return (struct setting *)((const char *)config + option->offset);
}
