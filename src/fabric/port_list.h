/* Reads the output of `ibnetdiscover -p`: one line a port. */
#pragma once

#include "fabric/draft.h"

/* A node's size is known only once all its lines are in, so they are gathered first. */
struct port_list {
    ARRAY(struct port_line) lines;
};

bool port_list_has_line(const char *line);
/* The same, but only if the line goes on with a GUID. */
bool port_list_has_guid(const char *line);
/* Edits the line, and keeps pointers into it. Fails with the cause alone. */
bool port_list_read_line(struct port_list *list, char *line, struct place place,
                         struct error *error);
/* Builds the fabric and finishes the draft. */
bool port_list_finish(const struct port_list *list, struct draft *draft, struct error *error);
