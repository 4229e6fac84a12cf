/* OpenSM's partitions.conf. Any word that is not understood is a fault. */
#pragma once

#include "policy/config.h"
#include "policy/partitions.h"

/* The partitions are to be freed either way. */
bool partition_file_read(struct partitions *partitions, const char *path,
                         const struct config *config, struct notes *notes, struct error *error);
