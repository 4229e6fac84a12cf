/* What every C test includes: cmocka, scratch files and the shared data. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"

struct path {
    char text[512];
};

/* A path in a folder that is removed when the test program ends. */
struct path scratch_path(const char *name);
struct path scratch_file(const char *name, const char *contents);
void scratch_remove(const char *name);

/* A path under the shared folder of real data. Skips the test where that is absent. */
struct path shared_path(const char *name);

#define assert_contains(text, part)                                  \
    do {                                                             \
        if (!strstr(text, part))                                     \
            fail_msg("\"%s\" does not hold \"%s\"", (text), (part)); \
    } while (0)

/* For a call that fills `error` when it fails. */
#define assert_ok(call, error)            \
    do {                                  \
        if (!(call))                      \
            fail_msg("%s", (error).text); \
    } while (0)

/* At the start of a line, it sends the product's calls of a function to the test's wrap_FUNCTION,
 * which may call real_FUNCTION. */
#define WRAP(function)                                                 \
    __typeof__(function) wrap_##function __asm__("__wrap_" #function), \
        real_##function __asm__("__real_" #function)

/* The sanitizers are several times slower, and need only a part of a long run to see each path. */
#ifdef __SANITIZE_ADDRESS__
#define LONG_RUN(rounds) ((rounds) / 6)
#else
#define LONG_RUN(rounds) (rounds)
#endif
