/* A port that records what passes through another. A program cannot see its link headers, so they
 * are made up from the addresses, and a long message is cut into the segments that RMPP would send.
 */
#pragma once

#include "capture/recorder.h"
#include "transport/mad_port.h"

/* Closing it closes `inner`. The recorder must outlast it. */
struct mad_port *recording_port_open(struct mad_port *inner, struct recorder *recorder);
