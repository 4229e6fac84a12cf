/* What a field's value means, which decides how it is printed, parsed and matched. */
#pragma once

enum wire_format {
    WIRE_DEC,
    WIRE_HEX,
    WIRE_GUID,
    WIRE_LID,
    WIRE_KEY, /* a secret: hidden unless asked for */
    WIRE_TEXT,
    WIRE_GID,
    WIRE_RAW,
    WIRE_RESERVED,
    WIRE_EMBEDDED,
    WIRE_NODE_TYPE,
    WIRE_PORT_STATE,
    WIRE_PHYS_STATE,
    WIRE_WIDTH,
    WIRE_SPEED,
    WIRE_SPEED_EXT,
    WIRE_SPEED_EXT2,
    WIRE_MTU,
    WIRE_VLS,
    WIRE_PORT_CAPS,
    WIRE_PORT_CAPS2,
    WIRE_SM_STATE,
};
