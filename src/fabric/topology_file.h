/* Reads a topology file in any of its formats. */
#pragma once

#include "fabric/load.h"

/* On failure the fabric may hold part of the file. */
bool topology_file_read(struct fabric *fabric, const char *path, const struct load_notes *notes,
                        struct error *error);
