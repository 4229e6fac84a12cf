/* The page as one file that holds its data, its scripts and its style. */
#pragma once

#include "base/buffer.h"
#include "diagnose/inspection.h"
#include "web/atlas.h"

/* Reads the traffic too, twice if the inspection has an interval. */
void saved_page_write(struct buffer *html, const struct inspection *inspection,
                      struct atlas_options options);
