/* Replaces a file so that a crash or a full disk leaves the old contents or the new, whole. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* The file is its owner's alone. */
bool file_replace(const char *folder, const char *name, const struct buffer *contents,
                  struct error *error);

/* Makes the folder and any above it that are missing. The last is its owner's alone. */
bool folder_create(const char *path, struct error *error);
