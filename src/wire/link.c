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

static const uint32_t megabits_of_rate[] = {
    [2] = 2500,    [3] = 10000,   [4] = 30000,   [5] = 5000,    [6] = 20000,    [7] = 40000,
    [8] = 60000,   [9] = 80000,   [10] = 120000, [11] = 14000,  [12] = 56000,   [13] = 112000,
    [14] = 168000, [15] = 25000,  [16] = 100000, [17] = 200000, [18] = 300000,  [19] = 28000,
    [20] = 50000,  [21] = 400000, [22] = 600000, [23] = 800000, [24] = 1200000, [25] = 1600000,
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

static unsigned bit_of_speed(enum link_speed speed, enum link_speed first, enum link_speed last)
{
    return speed < first ? 0 : 1U << ((speed < last ? speed : last) - first);
}

static unsigned bits_up_to(enum link_speed speed, enum link_speed first, enum link_speed last)
{
    return speed < first ? 0 : 2 * bit_of_speed(speed, first, last) - 1;
}

void link_set_speed_active(struct port_info *info, enum link_speed speed)
{
    port_info_set_link_speed_active(info, bit_of_speed(speed, SPEED_SDR, SPEED_QDR));
    port_info_set_link_speed_ext_active(info, bit_of_speed(speed, SPEED_FDR, SPEED_NDR));
    port_info_set_link_speed_ext_active2(info, bit_of_speed(speed, SPEED_XDR, SPEED_XDR));
}

void link_set_speeds_supported(struct port_info *info, enum link_speed fastest)
{
    port_info_set_link_speed_supported(info, bits_up_to(fastest, SPEED_SDR, SPEED_QDR));
    port_info_set_link_speed_ext_supported(info, bits_up_to(fastest, SPEED_FDR, SPEED_NDR));
    port_info_set_link_speed_ext_supported2(info, bits_up_to(fastest, SPEED_XDR, SPEED_XDR));
    port_info_set_link_speed_enabled(info, port_info_link_speed_supported(info));
    port_info_set_link_speed_ext_enabled(info, port_info_link_speed_ext_supported(info));
    port_info_set_link_speed_ext_enabled2(info, port_info_link_speed_ext_supported2(info));
}

void link_add_capabilities(struct port_info *end_port, unsigned width_bits, enum link_speed fastest)
{
    uint32_t mask = port_info_capability_mask(end_port);
    uint32_t mask2 = port_info_capability_mask2(end_port);
    mask |= fastest >= SPEED_FDR ? CAP_EXTENDED_SPEEDS : 0;
    mask2 |= width_bits & WIDTH_2X ? CAP2_WIDTH_2X : 0;
    mask2 |= fastest >= SPEED_HDR ? CAP2_HDR : 0;
    mask2 |= fastest >= SPEED_NDR ? CAP2_NDR : 0;
    mask2 |= fastest >= SPEED_XDR ? CAP2_EXTENDED_SPEEDS2 | CAP2_XDR : 0;
    port_info_set_capability_mask(end_port, mask2 ? mask | CAP_MASK2 : mask);
    port_info_set_capability_mask2(end_port, mask2);
}

uint32_t rate_megabits(unsigned rate)
{
    return rate < COUNT_OF(megabits_of_rate) ? megabits_of_rate[rate] : 0;
}

uint8_t rate_within(uint32_t megabits)
{
    size_t best = 0;
    for (size_t rate = 0; rate < COUNT_OF(megabits_of_rate); rate++)
        if (megabits_of_rate[rate] <= megabits && megabits_of_rate[rate] > megabits_of_rate[best])
            best = rate;
    return (uint8_t)best;
}

uint8_t link_rate(unsigned width, enum link_speed speed)
{
    return rate_within(link_megabits(width, speed));
}
