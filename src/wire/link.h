/* A link's width and speed, which PortInfo spreads over several fields. */
#pragma once

#include "wire/subnet.h"

/* PortInfo's bits. */
enum link_width { WIDTH_1X = 1, WIDTH_4X = 2, WIDTH_8X = 4, WIDTH_12X = 8, WIDTH_2X = 16 };

/* Slowest first. */
enum link_speed {
    SPEED_UNKNOWN,
    SPEED_SDR,
    SPEED_DDR,
    SPEED_QDR,
    SPEED_FDR10, /* PortInfo shows it as QDR; only a vendor attribute tells */
    SPEED_FDR,
    SPEED_EDR,
    SPEED_HDR,
    SPEED_NDR,
    SPEED_XDR,
    SPEED_COUNT,
};

/* 0 for a value that is no single width. */
unsigned link_lanes(unsigned width);
/* 0 for a number of lanes that no link has. */
uint8_t link_width_of_lanes(unsigned lanes);
const char *link_speed_name(enum link_speed speed);
/* The nominal rate, as in "100 Gb/s" for 4X EDR; 0 if either part is unknown. */
uint32_t link_megabits(unsigned width, enum link_speed speed);

/* `end_port` holds the capability masks: it is port 0 on a switch, else the port itself. */
enum link_speed link_speed_active(const struct port_info *info, const struct port_info *end_port);

/* These write PortInfo as a device does. A speed too new for a field shows there as that field's
 * fastest. The second makes every speed up to `fastest` supported and enabled. */
void link_set_speed_active(struct port_info *info, enum link_speed speed);
void link_set_speeds_supported(struct port_info *info, enum link_speed fastest);
/* Adds the capability bits without which these widths and this speed may not be read. */
void link_add_capabilities(struct port_info *end_port, unsigned width_bits,
                           enum link_speed fastest);

/* The SA's rate codes are not in order of speed: compare their megabits. 0 for an unknown code. */
uint32_t rate_megabits(unsigned rate);
/* The code of the fastest rate that is no more than this; 0 if there is none. */
uint8_t rate_within(uint32_t megabits);
/* The code for a link; 0 if its width or speed is unknown. */
uint8_t link_rate(unsigned width, enum link_speed speed);
