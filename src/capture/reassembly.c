#include "capture/reassembly.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "wire/segments.h"

struct piece {
    uint32_t number; /* 0 for none */
    uint8_t data[SA_DATA_SIZE];
};

struct transfer {
    uint64_t key;
    struct piece in_order; /* the last segment with none missing before it */
    struct piece early;
};

static struct transfer *transfer_for(struct reassembly *reassembly, uint64_t key)
{
    uint32_t index = guid_map_get(&reassembly->by_key, key);
    if (index != NONE)
        return &reassembly->transfers[index];
    if (!reassembly->transfers)
        reassembly->transfers = NEW_ARRAY(struct transfer, MOST_TRANSFERS);
    index = reassembly->begun++ % MOST_TRANSFERS;
    struct transfer *transfer = &reassembly->transfers[index];
    guid_map_remove(&reassembly->by_key, transfer->key);
    guid_map_put(&reassembly->by_key, key, index);
    *transfer = (struct transfer){.key = key};
    return transfer;
}

/* Leaves the segment before this one in front of `joined`, and says so, if it was seen. */
static bool follow(struct transfer *transfer, const struct sa_mad *segment, uint8_t *joined,
                   enum segment_order *order)
{
    uint32_t number = rmpp_segment(sa_mad_rmpp(segment));
    /* Nothing more is sent until the first segment is acknowledged, so this is a new reply. */
    if (number == 1 && transfer->in_order.number > 1)
        transfer->in_order.number = transfer->early.number = 0;
    *order = number <= transfer->in_order.number       ? SEGMENT_REPEATED
             : number - 1 == transfer->in_order.number ? SEGMENT_NEXT
                                                       : SEGMENT_EARLY;
    if (*order == SEGMENT_REPEATED)
        return false;
    struct piece *piece = *order == SEGMENT_NEXT ? &transfer->in_order : &transfer->early;
    bool is_joined = number > 1 && piece->number == number - 1;
    memcpy(joined, piece->data, SA_DATA_SIZE);
    memcpy(piece->data, sa_mad_data(segment), SA_DATA_SIZE);
    piece->number = number;
    return is_joined;
}

/* How many records are whole in the table's first bytes. */
static uint64_t records_within(uint64_t bytes, size_t stride, size_t size)
{
    return bytes < size ? 0 : (bytes - size) / stride + 1;
}

struct records reassemble(struct reassembly *reassembly, uint64_t key, const struct sa_mad *segment,
                          size_t size)
{
    const struct rmpp *rmpp = sa_mad_rmpp(segment);
    struct records records = {
        .stride = 8 * (size_t)sa_mad_attribute_offset(segment),
        .is_last = rmpp_flags(rmpp) & RMPP_LAST,
    };
    uint64_t start = (rmpp_segment(rmpp) - UINT64_C(1)) * SA_DATA_SIZE;
    bool is_joined = (start || !records.is_last) && follow(transfer_for(reassembly, key), segment,
                                                           reassembly->joined, &records.order);
    if (!records.stride)
        return records;

    size_t unused = records.is_last ? RMPP_PAYLOAD - earlier(rmpp_length(rmpp), RMPP_PAYLOAD) : 0;
    uint64_t end = start + SA_DATA_SIZE - earlier(unused, SA_DATA_SIZE);
    records.total = records_within(end, records.stride, size);
    records.first = is_joined ? records_within(start, records.stride, size)
                              : (start + records.stride - 1) / records.stride;
    if (records.order == SEGMENT_REPEATED || records.first >= records.total)
        return records;
    memcpy(reassembly->joined + SA_DATA_SIZE, sa_mad_data(segment), SA_DATA_SIZE);
    records.count = (unsigned)(records.total - records.first);
    records.bytes = reassembly->joined + (SA_DATA_SIZE + records.first * records.stride - start);
    return records;
}

void reassembly_free(struct reassembly *reassembly)
{
    free(reassembly->transfers);
    guid_map_free(&reassembly->by_key);
}
