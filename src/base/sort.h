#pragma once

#include <stddef.h>
#include <stdint.h>

/* Smallest first. To sort anything else, put its key in the high bits and its index in the low. */
void sort_numbers(uint64_t *numbers, size_t count);
