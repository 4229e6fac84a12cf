/* A port of a local adapter, through libibumad. */
#pragma once

#include "transport/mad_port.h"
#include "transport/umad_choice.h"

struct mad_port *umad_port_open(const struct umad_wish *wish, struct error *error);
