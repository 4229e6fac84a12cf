/* Asks an adapter, through libibverbs, for a copy of each packet on one of its ports. */
#pragma once

#include "capture/recorder.h"

enum { SNIFFER_BUFFERS = 4096 };

struct sniffer_options {
    const char *adapter; /* NULL for any */
    unsigned port;       /* 0 for any: the first Active InfiniBand port, else the first */
    bool leaving;
    bool arriving;
};

struct sniffer {
    char name[96];
    int fd;            /* readable when there is something to take */
    uint64_t overruns; /* how often every buffer was full; the adapter counts no losses */
};

/* An error names the call that failed. */
struct sniffer *sniffer_open(const struct sniffer_options *options, struct error *error);

/* Records what has come, but no more than `*wanted`, which it counts down. It never waits. */
bool sniffer_take(struct sniffer *sniffer, struct recorder *recorder, uint64_t *wanted,
                  struct error *error);

void sniffer_close(struct sniffer *sniffer);
