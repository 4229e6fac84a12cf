/* The built-in shapes: NAME:SIZE:SIZE...[,OPTION...]. */
#pragma once

#include "base/buffer.h"
#include "fabric/load.h"

/* Whether the text starts like a shape, whatever its sizes. */
bool shape_is_named(const char *text);
bool shape_build(struct fabric *fabric, const char *text, struct error *error);

/* Adds the form of every shape, for a message. */
void shapes_list(struct buffer *text);
