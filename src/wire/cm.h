/* Communication management: the messages that set up and end connections. All are Sends. */
#pragma once

#include "wire/gid.h"

enum { CM_CLASS_VERSION = 2 };

enum cm_attribute {
    ATTR_CM_REQUEST = 0x0010,
    ATTR_CM_RECEIPT,
    ATTR_CM_REJECT,
    ATTR_CM_REPLY,
    ATTR_CM_READY,
    ATTR_CM_DISCONNECT,
    ATTR_CM_DISCONNECT_REPLY,
    ATTR_CM_RESOLVE,
    ATTR_CM_RESOLVE_REPLY,
    ATTR_CM_LOAD_PATH,
    ATTR_CM_LOAD_PATH_REPLY,
};

/* clang-format off */
#define CM_IDS(F, P)                       \
    F(P, NUM, local_comm_id,   0, 32, HEX) \
    F(P, NUM, remote_comm_id, 32, 32, HEX)

#define CM_PATH_ENDS(F, P)              \
    F(P, NUM, local_lid,    0, 16, LID) \
    F(P, NUM, remote_lid,  16, 16, LID) \
    F(P, GID, local_gid,   32)          \
    F(P, GID, remote_gid, 160)          \
    F(P, NUM, flow_label, 288, 20, HEX)

#define CM_PATH(F, P)                          \
    CM_PATH_ENDS(F, P)                         \
    F(P, NUM, packet_rate,       314, 6, RATE) \
    F(P, NUM, tclass,            320, 8, DEC)  \
    F(P, NUM, hop_limit,         328, 8, DEC)  \
    F(P, NUM, sl,                336, 4, DEC)  \
    F(P, NUM, subnet_local,      340, 1, DEC)  \
    F(P, NUM, local_ack_timeout, 344, 5, DEC)
WIRE_LAYOUT(cm_path, "CMPath", 44, CM_PATH);

#define CM_REQUEST(F, P)                                  \
    F(P, NUM,   local_comm_id,              0,  32, HEX)  \
    F(P, NUM,   service_id,                64,  64, HEX)  \
    F(P, NUM,   local_ca_guid,            128,  64, GUID) \
    F(P, NUM,   local_q_key,              224,  32, HEX)  \
    F(P, NUM,   local_qp,                 256,  24, DEC)  \
    F(P, NUM,   responder_resources,      280,   8, DEC)  \
    F(P, NUM,   local_eec,                288,  24, DEC)  \
    F(P, NUM,   initiator_depth,          312,   8, DEC)  \
    F(P, NUM,   remote_eec,               320,  24, DEC)  \
    F(P, NUM,   remote_response_timeout,  344,   5, DEC)  \
    F(P, NUM,   transport_service,        349,   2, DEC)  \
    F(P, NUM,   flow_control,             351,   1, DEC)  \
    F(P, NUM,   starting_psn,             352,  24, DEC)  \
    F(P, NUM,   local_response_timeout,   376,   5, DEC)  \
    F(P, NUM,   retry_count,              381,   3, DEC)  \
    F(P, NUM,   p_key,                    384,  16, HEX)  \
    F(P, NUM,   mtu,                      400,   4, MTU)  \
    F(P, NUM,   rdc_exists,               404,   1, DEC)  \
    F(P, NUM,   rnr_retry_count,          405,   3, DEC)  \
    F(P, NUM,   max_retries,              408,   4, DEC)  \
    F(P, NUM,   srq,                      412,   1, DEC)  \
    F(P, NUM,   extended_transport,       413,   3, DEC)  \
    F(P, NEST,  primary,                  416, cm_path)   \
    F(P, NEST,  alternate,                768, cm_path)   \
    F(P, BYTES, private_data,            1120, 736, RAW)
WIRE_LAYOUT(cm_request, "ConnectRequest", 232, CM_REQUEST);

#define CM_RECEIPT(F, P)                        \
    CM_IDS(F, P)                                \
    F(P, NUM,   message,         64,    2, DEC) \
    F(P, NUM,   service_timeout, 72,    5, DEC) \
    F(P, BYTES, private_data,    80, 1776, RAW)
WIRE_LAYOUT(cm_receipt, "MsgRcptAck", 232, CM_RECEIPT);

#define CM_REJECT(F, P)                             \
    CM_IDS(F, P)                                    \
    F(P, NUM,   message,       64,    2, DEC)       \
    F(P, NUM,   info_length,   72,    7, DEC)       \
    F(P, NUM,   reason,        80,   16, CM_REASON) \
    F(P, BYTES, info,          96,  576, RAW)       \
    F(P, BYTES, private_data, 672, 1184, RAW)
WIRE_LAYOUT(cm_reject, "ConnectReject", 232, CM_REJECT);

#define CM_REPLY(F, P)                                \
    CM_IDS(F, P)                                      \
    F(P, NUM,   local_q_key,          64,   32, HEX)  \
    F(P, NUM,   local_qp,             96,   24, DEC)  \
    F(P, NUM,   local_eec,           128,   24, DEC)  \
    F(P, NUM,   starting_psn,        160,   24, DEC)  \
    F(P, NUM,   responder_resources, 192,    8, DEC)  \
    F(P, NUM,   initiator_depth,     200,    8, DEC)  \
    F(P, NUM,   target_ack_delay,    208,    5, DEC)  \
    F(P, NUM,   failover_accepted,   213,    2, DEC)  \
    F(P, NUM,   flow_control,        215,    1, DEC)  \
    F(P, NUM,   rnr_retry_count,     216,    3, DEC)  \
    F(P, NUM,   srq,                 219,    1, DEC)  \
    F(P, NUM,   local_ca_guid,       224,   64, GUID) \
    F(P, BYTES, private_data,        288, 1568, RAW)
WIRE_LAYOUT(cm_reply, "ConnectReply", 232, CM_REPLY);

#define CM_READY(F, P)                       \
    CM_IDS(F, P)                             \
    F(P, BYTES, private_data, 64, 1792, RAW)
WIRE_LAYOUT(cm_ready, "ReadyToUse", 232, CM_READY);
WIRE_LAYOUT(cm_disconnect_reply, "DisconnectReply", 232, CM_READY);

#define CM_DISCONNECT(F, P)                  \
    CM_IDS(F, P)                             \
    F(P, NUM,   remote_qp,    64,   24, DEC) \
    F(P, BYTES, private_data, 96, 1760, RAW)
WIRE_LAYOUT(cm_disconnect, "DisconnectRequest", 232, CM_DISCONNECT);

#define CM_RESOLVE(F, P)                      \
    F(P, NUM,   request_id,     0,   32, HEX) \
    F(P, NUM,   p_key,         32,   16, HEX) \
    F(P, NUM,   service_id,    64,   64, HEX) \
    F(P, BYTES, private_data, 128, 1728, RAW)
WIRE_LAYOUT(cm_resolve, "ServiceIDResReq", 232, CM_RESOLVE);

#define CM_RESOLVE_REPLY(F, P)                \
    F(P, NUM,   request_id,     0,   32, HEX) \
    F(P, NUM,   result,        32,    8, DEC) \
    F(P, NUM,   info_length,   40,    8, DEC) \
    F(P, NUM,   qp,            64,   24, DEC) \
    F(P, NUM,   service_id,    96,   64, HEX) \
    F(P, NUM,   q_key,        160,   32, HEX) \
    F(P, BYTES, info,         192,  576, RAW) \
    F(P, BYTES, private_data, 768, 1088, RAW)
WIRE_LAYOUT(cm_resolve_reply, "ServiceIDResReqResp", 232, CM_RESOLVE_REPLY);

/* The same facts as a request's path, in another order. */
#define CM_NEW_PATH(F, P)                      \
    CM_PATH_ENDS(F, P)                         \
    F(P, NUM, tclass,            312, 8, DEC)  \
    F(P, NUM, hop_limit,         320, 8, DEC)  \
    F(P, NUM, packet_rate,       330, 6, RATE) \
    F(P, NUM, sl,                336, 4, DEC)  \
    F(P, NUM, subnet_local,      340, 1, DEC)  \
    F(P, NUM, local_ack_timeout, 344, 5, DEC)
WIRE_LAYOUT(cm_new_path, "CMAlternatePath", 44, CM_NEW_PATH);

#define CM_LOAD_PATH(F, P)                                 \
    CM_IDS(F, P)                                           \
    F(P, NUM,   remote_qp,                96,   24, DEC)   \
    F(P, NUM,   remote_response_timeout, 120,    5, DEC)   \
    F(P, NEST,  alternate,               160, cm_new_path) \
    F(P, BYTES, private_data,            512, 1344, RAW)
WIRE_LAYOUT(cm_load_path, "LoadAlternatePath", 232, CM_LOAD_PATH);

#define CM_LOAD_PATH_REPLY(F, P)              \
    CM_IDS(F, P)                              \
    F(P, NUM,   info_length,   64,    8, DEC) \
    F(P, NUM,   result,        72,    8, DEC) \
    F(P, BYTES, info,          96,  576, RAW) \
    F(P, BYTES, private_data, 672, 1184, RAW)
WIRE_LAYOUT(cm_load_path_reply, "AlternatePathResponse", 232, CM_LOAD_PATH_REPLY);
/* clang-format on */
