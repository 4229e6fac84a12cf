/* Records packets without ever waiting for the disk: a thread of its own blanks keys, adds the CRCs
 * and writes. What does not fit its backlog is dropped and counted. One thread may call it. */
#pragma once

#include "capture/writer.h"
#include "wire/gid.h"
#include "wire/mad.h"

enum { RECORDER_BACKLOG = 256 << 20, RECORDER_LONGEST_PACKET = 8192 };

struct recorder_options {
    struct capture_destination destination;
    bool keeps_keys;
    size_t backlog; /* in bytes; 0 for the default */
    /* Called once, on the writing thread, if writing fails; a pipe's reader may leave unremarked.
     */
    void (*on_failure)(const struct error *error);
};

/* What a management datagram's link and transport headers hold. */
struct envelope {
    uint64_t time; /* by clock_now */
    uint8_t vl;
    uint8_t sl;
    uint16_t slid;
    uint16_t dlid;
    uint16_t pkey;
    uint32_t source_qp;
    uint32_t dest_qp;
    bool halves_tid; /* the TID is recorded without its upper half */
    bool has_grh;
    struct grh grh; /* its version, length and next header are filled in */
};

struct recorder_totals {
    uint64_t recorded;
    uint64_t dropped;
    bool has_failed;
    bool reader_left; /* a pipe's other end closed, which is no failure */
};

struct recorder;

struct recorder *recorder_open(const struct recorder_options *options, struct error *error);

/* Of MAD_SIZE bytes. */
void recorder_add_datagram(struct recorder *recorder, const struct envelope *envelope,
                           const struct mad *mad);

/* A packet from its LRH on, as a sniffer saw it. The time is since 1970. */
void recorder_add_packet(struct recorder *recorder, uint64_t time, const uint8_t *bytes,
                         size_t length);

/* Counts packets that were lost on their way to the recorder. */
void recorder_add_losses(struct recorder *recorder, uint64_t count);

/* Once writing has failed, or the reader has left. */
bool recorder_has_stopped(const struct recorder *recorder);

/* Waits until the backlog is written. */
void recorder_close(struct recorder *recorder, struct recorder_totals *totals);
