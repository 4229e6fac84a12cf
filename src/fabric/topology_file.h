/* Reads a topology file in any of its formats. */
#pragma once

#include "base/text_file.h"
#include "fabric/load.h"

/* On failure the fabric may hold part of the file. */
bool topology_file_read(struct fabric *fabric, const char *path, const struct load_notes *notes,
                        struct error *error);
/* The same for a file that is open, which it closes. */
bool topology_file_take(struct fabric *fabric, struct text_file *file,
                        const struct load_notes *notes, struct error *error);

/* Whether some line of a text is one that only a topology file has. */
bool topology_text_has_node(const char *text);
