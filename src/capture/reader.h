/* Reads pcap and pcapng, from a file or a pipe. */
#pragma once

#include "base/error.h"
#include "capture/frame.h"

struct capture_reader;

/* Takes over the descriptor, even on failure. `before_waiting` (or NULL) is called whenever more
 * bytes must be asked for, which on a pipe may take long. */
struct capture_reader *capture_reader_open(int fd, void (*before_waiting)(void *context),
                                           void *context, struct error *error);

/* False at the end; `error->kind` is then set if the file is cut short or damaged there.
 * The bytes last until the next call. */
bool capture_reader_next(struct capture_reader *reader, struct frame *frame, struct error *error);

void capture_reader_close(struct capture_reader *reader);
