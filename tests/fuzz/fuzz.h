/* What every fuzz target has. tests/fuzz/NAME_fuzz.c starts from the inputs in seeds/NAME. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
