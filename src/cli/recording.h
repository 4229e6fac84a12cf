/* The capture file that a command writes: its flags, and what is said of it. */
#pragma once

#include "capture/recorder.h"
#include "cli/command.h"

enum { LARGEST_CAPTURE_MIB = 1 << 24, MOST_CAPTURE_FILES = 1000 };

struct recording {
    /* From the flags. */
    const char *path; /* NULL for no recording, "-" for standard output */
    uint64_t file_mib;
    uint64_t file_count;
    bool keeps_keys;

    struct recorder *recorder; /* while it records */
};

/* clang-format off */
#define RECORDING_DETAIL_FLAGS(recording)                                                      \
    FLAG_NUMBER("capture-size", 0, "MIB", "at this size, rename it FILE.1 and start another",  \
                &(recording)->file_mib, 1, LARGEST_CAPTURE_MIB),                               \
    FLAG_NUMBER("capture-files", 0, "N", "how many such files to keep (10)",                   \
                &(recording)->file_count, 1, MOST_CAPTURE_FILES),                              \
    FLAG_SWITCH("capture-keys", 0, "leave keys readable in it", &(recording)->keeps_keys)

#define RECORDING_FLAGS(recording, help)                       \
    FLAG_STRING("capture", 0, "FILE", help, &(recording)->path), \
    RECORDING_DETAIL_FLAGS(recording)
/* clang-format on */

/* Does nothing without a path. With "-", what the command prints goes to standard error. */
bool recording_start(struct recording *recording, struct error *error);

/* Waits until all is written, and says how much that was. */
void recording_finish(struct recording *recording);

/* A command's exit status, made a fault if its capture is incomplete. */
int recording_verdict(int status);
