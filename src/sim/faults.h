/* What can happen to a simulated fabric, with the traps and counters that hardware would give.
 * Each takes effect at the time that the simulator was last told. */
#pragma once

#include "sim/sim.h"

/* Pulls the cable out of a port, and puts it back. Both do nothing to a port without one. */
void sim_cut(struct sim *sim, uint32_t port);
void sim_plug(struct sim *sim, uint32_t port);

/* The link fails `times` times, or with 0 until it is cut or plugged. It is down for about half of
 * each period, as the seed has it, and stays up at the end. */
void sim_flap(struct sim *sim, uint32_t port, uint32_t times, uint64_t period);

/* The cables of two ports change places. If one has no cable, the other's moves there. */
void sim_swap(struct sim *sim, uint32_t port, uint32_t other);

/* The cable carries at most this from now on, and the link trains again. 0 keeps a limit. */
void sim_degrade(struct sim *sim, uint32_t port, enum link_width width, enum link_speed speed);

/* A node that comes on again has forgotten every setting, its LID too, and is no longer mute. */
void sim_power(struct sim *sim, uint32_t node, bool on);

/* The node's links stay up and it forwards, but nothing on it hears a datagram or sends a trap. */
void sim_mute(struct sim *sim, uint32_t node, bool muted);

/* The chance that a packet is lost, at each link that it crosses. */
void sim_set_loss(struct sim *sim, double percent);

/* The chance that a packet which crosses any link arrives twice; and that it arrives up to
 * `longest` late, which reorders packets. */
void sim_set_duplication(struct sim *sim, double percent);
void sim_set_delay(struct sim *sim, double percent, uint64_t longest);

/* Replaces the three times of the options. The seed stays. */
void sim_set_timing(struct sim *sim, const struct sim_options *timing);

/* The node gives this description until it reboots, and says so with a trap. */
void sim_describe(struct sim *sim, uint32_t node, const char *text);

/* The adapter becomes an SRP storage target, which device management finds. */
void sim_serve_storage(struct sim *sim, uint32_t node);
