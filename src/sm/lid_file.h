/* The two files that list LIDs by port GUID: our own, and OpenSM's guid2lid. */
#pragma once

#include "fabric/lids.h"
#include "sm/state_file.h"

bool lid_file_read(struct lid_book *book, struct text_file *file, struct error *error);
void lid_file_format(const struct lid_book *book, struct buffer *text);

bool guid2lid_read(struct lid_book *book, const char *path, struct error *error);
void guid2lid_format(const struct lid_book *book, struct buffer *text);
