#include "wire/link.h"

#include "base/alloc.h"

static const struct {
    uint8_t width;
    uint8_t lanes;
} widths[] = {{WIDTH_1X, 1}, {WIDTH_2X, 2}, {WIDTH_4X, 4}, {WIDTH_8X, 8}, {WIDTH_12X, 12}};

static const struct {
    const char *name;
    uint32_t lane_megabits;
} speeds[SPEED_COUNT] = {
    [SPEED_UNKNOWN] = {"unknown", 0}, [SPEED_SDR] = {"SDR", 2500},
    [SPEED_DDR] = {"DDR", 5000},      [SPEED_QDR] = {"QDR", 10000},
    [SPEED_FDR10] = {"FDR10", 10000}, [SPEED_FDR] = {"FDR", 14000},
    [SPEED_EDR] = {"EDR", 25000},     [SPEED_HDR] = {"HDR", 50000},
    [SPEED_NDR] = {"NDR", 100000},    [SPEED_XDR] = {"XDR", 200000},
};

unsigned link_lanes(unsigned width)
{
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        if (widths[i].width == width)
            return widths[i].lanes;
    return 0;
}

uint8_t link_width_of_lanes(unsigned lanes)
{
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        if (widths[i].lanes == lanes)
            return widths[i].width;
    return 0;
}

const char *link_speed_name(enum link_speed speed)
{
    return speeds[speed].name;
}

uint32_t link_megabits(unsigned width, enum link_speed speed)
{
    return link_lanes(width) * speeds[speed].lane_megabits;
}

/* A speed field has one bit for each speed from `first` to `last`. */
static enum link_speed speed_of_bit(unsigned field, enum link_speed first, enum link_speed last)
{
    for (enum link_speed speed = first; speed <= last; speed++)
        if (field == 1U << (speed - first))
            return speed;
    return SPEED_UNKNOWN;
}

enum link_speed link_speed_active(const struct port_info *info, const struct port_info *end_port)
{
    uint32_t mask = port_info_capability_mask(end_port);
    uint32_t mask2 = mask & CAP_MASK2 ? port_info_capability_mask2(end_port) : 0;
    if ((mask2 & CAP2_EXTENDED_SPEEDS2) && port_info_link_speed_ext_active2(info))
        return speed_of_bit(port_info_link_speed_ext_active2(info), SPEED_XDR, SPEED_XDR);
    if ((mask & CAP_EXTENDED_SPEEDS) && port_info_link_speed_ext_active(info))
        return speed_of_bit(port_info_link_speed_ext_active(info), SPEED_FDR, SPEED_NDR);
    return speed_of_bit(port_info_link_speed_active(info), SPEED_SDR, SPEED_QDR);
}
