#include "wire/segments.h"

bool rmpp_is_active(const struct mad *mad)
{
    return rmpp_data_offset(mad_mgmt_class(mad)) &&
           rmpp_flags(rmpp_mad_rmpp((const struct rmpp_mad *)mad)) & RMPP_ACTIVE;
}

uint32_t rmpp_segment_count(const struct mad *message, size_t length)
{
    size_t headers = rmpp_data_offset(mad_mgmt_class(message));
    return length > headers ? (uint32_t)((length - headers - 1) / (MAD_SIZE - headers) + 1) : 1;
}

void rmpp_cut_segment(const struct mad *message, size_t length, uint32_t number,
                      struct mad *segment)
{
    const uint8_t *from = (const uint8_t *)message;
    uint8_t *to = (uint8_t *)segment;
    size_t headers = rmpp_data_offset(mad_mgmt_class(message));
    size_t room = MAD_SIZE - headers;
    uint32_t count = rmpp_segment_count(message, length);
    size_t pad = length > headers ? headers + count * room - length : room;

    memset(to, 0, MAD_SIZE);
    memcpy(to, from, length < headers ? length : headers);
    if (length > headers)
        memcpy(to + headers, from + headers + (number - 1) * room,
               number == count ? room - pad : room);

    struct rmpp *rmpp = rmpp_mad_edit_rmpp((struct rmpp_mad *)segment);
    *rmpp = (struct rmpp){0};
    rmpp_set_version(rmpp, RMPP_VERSION);
    rmpp_set_type(rmpp, RMPP_DATA);
    rmpp_set_flags(rmpp, RMPP_ACTIVE | (number == 1 ? RMPP_FIRST : 0U) |
                             (number == count ? RMPP_LAST : 0U));
    rmpp_set_segment(rmpp, number);
    if (number == count)
        rmpp_set_length(rmpp, RMPP_PAYLOAD - pad);
    else if (number == 1)
        rmpp_set_length(rmpp, (size_t)count * RMPP_PAYLOAD - pad);
}
