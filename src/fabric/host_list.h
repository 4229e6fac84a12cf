/* Slurm's notation for many names: node[01-16,20],login1. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

/* Sorts the names, and adds each once. */
void host_list_add(struct buffer *text, const char **names, uint32_t count);
