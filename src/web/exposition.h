/* Prometheus's text format. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

#define EXPOSITION_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Starts a family: a counter if its name ends in _total, and else a gauge. */
void expose_family(struct buffer *text, const char *name, const char *help);
/* A family that has one series, with no labels. */
void expose_one(struct buffer *text, const char *name, const char *help, double value);
/* Adds ,NAME="VALUE" for anyone's text. */
void expose_label(struct buffer *text, const char *name, const char *value);
