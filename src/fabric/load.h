/* Makes a fabric from what the user calls FABRIC: a topology file, or a shape such as fattree3:16.
 */
#pragma once

#include "base/error.h"
#include "fabric/fabric.h"

/* What the user should hear about a file that did load, such as which of two subnets is in use. */
struct load_notes {
    void (*note)(void *context, const char *text);
    void *context;
};

/* `notes` may be NULL. On failure the fabric is left empty. */
bool fabric_load(struct fabric *fabric, const char *source, const struct load_notes *notes,
                 struct error *error);
