/* A function that can fail takes `struct error *` last, and fills it when it returns false or NULL.
 */
#pragma once

#include <stdbool.h>

/* The values are the program's exit statuses. */
enum error_kind {
    ERROR_NONE = 0,
    ERROR_FAULT = 1,      /* faults were found, or the job is incomplete */
    ERROR_INPUT = 2,      /* bad usage or input */
    ERROR_UNREACHABLE = 3 /* no fabric could be reached */
};

struct error {
    enum error_kind kind;
    char text[1024]; /* may quote input as it came: whoever shows it makes it harmless */
};

__attribute__((format(printf, 3, 4))) void error_set(struct error *error, enum error_kind kind,
                                                     const char *format, ...);

/* Puts "CONTEXT: " before the text. */
__attribute__((format(printf, 2, 3))) void error_prefix(struct error *error, const char *format,
                                                        ...);

/* For `return FAIL(error, ERROR_INPUT, "...")`. A macro, so that analysers see the result. */
#define FAIL(...) (error_set(__VA_ARGS__), false)
