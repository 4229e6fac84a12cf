/* libpcap, loaded when a capture is opened. Debian's needs eight more libraries, and linking them
 * would slow the start of every command. */
#pragma once

#include <pcap/pcap.h>

#include "base/error.h"

#define LIBPCAP_FUNCTIONS(F)               \
    F(close)                               \
    F(datalink)                            \
    F(datalink_val_to_description_or_dlt)  \
    F(dump)                                \
    F(dump_close)                          \
    F(dump_flush)                          \
    F(dump_fopen)                          \
    F(fopen_offline_with_tstamp_precision) \
    F(geterr)                              \
    F(next_ex)                             \
    F(open_dead_with_tstamp_precision)

#define LIBPCAP_MEMBER(name) __typeof__(pcap_##name) *name;

struct libpcap {
    LIBPCAP_FUNCTIONS(LIBPCAP_MEMBER)
};

/* It stays loaded. */
bool libpcap_load(struct libpcap *libpcap, struct error *error);
