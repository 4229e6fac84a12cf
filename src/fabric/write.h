/* Writes a fabric for other programs. Names come out as harmless text in every format. */
#pragma once

#include "base/buffer.h"
#include "fabric/fabric.h"

/* Line for line as `ibnetdiscover` does, after its header, and as `ibnetdiscover -p` does. */
void write_topology(struct buffer *text, const struct fabric *fabric);
void write_port_list(struct buffer *text, const struct fabric *fabric);

/* `tiers` holds each switch's level, 1 for a leaf. */
void write_dot(struct buffer *text, const struct fabric *fabric, const uint16_t *tiers);

struct slurm_summary {
    uint32_t hosts;
    uint32_t unnamed; /* adapters left out, as their names hold no host name */
};

/* Slurm's topology.conf. Each host appears once, under the switch of its first adapter by name.
 * `pattern` is a shell pattern that an adapter's name must match to count, or NULL. */
struct slurm_summary write_slurm(struct buffer *text, const struct fabric *fabric,
                                 const uint16_t *tiers, const char *pattern);
