/* How RMPP cuts a long message into datagrams, each of which repeats its headers. */
#pragma once

#include <stddef.h>

#include "wire/general.h"

/* What PayloadLength counts of each segment: the class's own header and the data. */
enum { RMPP_PAYLOAD = MAD_SIZE - sizeof(struct rmpp_mad) };

/* Whether a datagram is part of an RMPP transfer. */
bool rmpp_is_active(const struct mad *mad);

uint32_t rmpp_segment_count(const struct mad *message, size_t length);

/* Writes the MAD_SIZE bytes of a segment, counting from 1. */
void rmpp_cut_segment(const struct mad *message, size_t length, uint32_t number,
                      struct mad *segment);
