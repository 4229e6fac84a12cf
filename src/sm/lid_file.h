/* The LID book on disk: our own file, and OpenSM's guid2lid. docs/manager.md gives the formats. */
#pragma once

#include "base/buffer.h"
#include "fabric/lids.h"

bool lid_file_read(struct lid_book *book, const char *path, struct error *error);
void lid_file_format(const struct lid_book *book, struct buffer *text);

bool guid2lid_read(struct lid_book *book, const char *path, struct error *error);
