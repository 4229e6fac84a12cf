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
    WIRE_IPV4,
    WIRE_RAW,
    WIRE_PATH,     /* the ports of a directed route */
    WIRE_RESERVED, /* never shown, set or matched */
    WIRE_DATA,     /* the same: the attribute that a datagram carries, which has its own layout */
    WIRE_EMBEDDED,
    WIRE_NESTED,

    /* The rest are numbers with names, which words.c lists. */
    WIRE_CLASS,
    WIRE_METHOD,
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
    WIRE_INIT_TYPE,
    WIRE_FEC_MODE,
    WIRE_SPEED_MLNX,
    WIRE_RATE,
    WIRE_SELECTOR, /* says how to compare the next row */
    WIRE_SCOPE,
    WIRE_JOIN_STATE,
    WIRE_NOTICE_TYPE,
    WIRE_LOCAL_CHANGES,
    WIRE_RMPP_TYPE,
    WIRE_RMPP_FLAGS,
    WIRE_RMPP_STATUS,
    WIRE_SM_COMMAND,
    WIRE_OPCODE,
    WIRE_ACK_KIND,
    WIRE_CM_REASON,
    WIRE_FORMAT_COUNT,
};
