/* Forwarding tables as text: the output of dump_fts or ibroute, or OpenSM's opensm-lfts.dump.
 * A switch without a LID has no table. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "fabric/tables.h"

struct listed_table {
    uint64_t guid;
    ARRAY(uint8_t) ports; /* by the file's LIDs */
};

/* All zeros is an empty one. */
struct table_file {
    ARRAY(struct listed_table) switches;
    struct guid_map by_guid;
    uint64_t *owners; /* by the file's LIDs: a port GUID, or 0 where the file names none */
};

/* Reads a file of any size, or every file in a folder. Free the result either way. */
bool table_file_read(struct table_file *file, const char *path, struct error *error);
void table_file_free(struct table_file *file);

/* Gives each end port that the file names the LIDs that it has there. For a fabric without LIDs. */
void table_file_lend_lids(const struct table_file *file, struct fabric *fabric);

/* Makes `tables` for the fabric. An entry that names a port GUID follows that port to the LID that
 * it has now. Fails, naming the switch, if the file is of another fabric. */
bool table_file_apply(const struct table_file *file, const struct fabric *fabric,
                      struct tables *tables, struct error *error);

/* As OpenSM's `file` engine loads them. The caller checks the stream for errors. */
void table_file_write(FILE *stream, const struct fabric *fabric, const struct tables *tables);
