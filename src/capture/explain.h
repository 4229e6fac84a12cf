/* Finds the tables that explain the management datagram in a packet. */
#pragma once

#include "capture/address.h"
#include "capture/dissect.h"
#include "capture/reassembly.h"

#define SYNC_CLASS_NAME "sync"
#define SYNC_ATTRIBUTE_NAME "SyncUpdate"

/* A layer without a layout is absent, and a name that is not known is NULL. */
struct message {
    const char *class_name;
    const char *attribute_name;
    struct layer header;
    struct layer modifier;
    struct layer data;
    uint64_t components; /* the rows of the data that mean something */
    const uint8_t *raw;  /* data that no table explains, without the zeros at its end */
    size_t raw_length;
    const struct rmpp *rmpp; /* NULL unless it is active */

    const struct wire_layout *record; /* set in a segment of a table, as is: */
    struct records records;
};

struct packet {
    struct dissection wire;
    struct address from;
    struct address to;
    struct message message; /* if `wire.mad` */
};

/* Fills in the rest, once `wire` is. It may find the packet malformed. */
void explain(struct packet *packet, struct reassembly *reassembly);

static inline struct layer message_record(const struct message *message, unsigned index)
{
    return (struct layer){NULL, message->record,
                          message->records.bytes + index * message->records.stride};
}

/* An RMPP acknowledgement or later segment, which is neither a request nor a reply of its own. */
static inline bool message_is_continuation(const struct message *message)
{
    const struct rmpp *rmpp = message->rmpp;
    return rmpp && (rmpp_type(rmpp) != RMPP_DATA || rmpp_segment(rmpp) != 1);
}

/* Visits every table that a packet can lead to, under the name of its layer. Some come twice. */
void explain_each_layout(void (*visit)(void *context, const char *name,
                                       const struct wire_layout *layout),
                         void *context);
