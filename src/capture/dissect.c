#include "capture/dissect.h"

enum header {
    HEADER_ETHERNET,
    HEADER_COOKED,
    HEADER_COOKED2,
    HEADER_VLAN,
    HEADER_INNER_VLAN,
    HEADER_IPV4,
    HEADER_IPV6,
    HEADER_UDP,
    HEADER_LRH,
    HEADER_RWH,
    HEADER_GRH,
    HEADER_BTH,
    /* The extended transport headers, in the order that a packet has them. */
    HEADER_RDETH,
    HEADER_DETH,
    HEADER_XRCETH,
    HEADER_FETH,
    HEADER_RETH,
    HEADER_ATOMIC,
    HEADER_AETH,
    HEADER_ATOMIC_ACK,
    HEADER_IMMEDIATE,
    HEADER_IETH,
    HEADER_COUNT,
};

const struct layer dissect_known_headers[HEADER_COUNT + 1] = {
    [HEADER_ETHERNET] = {"ethernet", &ethernet_layout, NULL},
    [HEADER_COOKED] = {"cooked", &cooked_layout, NULL},
    [HEADER_COOKED2] = {"cooked", &cooked2_layout, NULL},
    [HEADER_VLAN] = {"vlan", &vlan_layout, NULL},
    [HEADER_INNER_VLAN] = {"inner_vlan", &vlan_layout, NULL},
    [HEADER_IPV4] = {"ipv4", &ipv4_layout, NULL},
    [HEADER_IPV6] = {"ipv6", &grh_layout, NULL},
    [HEADER_UDP] = {"udp", &udp_layout, NULL},
    [HEADER_LRH] = {"lrh", &lrh_layout, NULL},
    [HEADER_RWH] = {"rwh", &rwh_layout, NULL},
    [HEADER_GRH] = {"grh", &grh_layout, NULL},
    [HEADER_BTH] = {"bth", &bth_layout, NULL},
    [HEADER_RDETH] = {"rdeth", &rdeth_layout, NULL},
    [HEADER_DETH] = {"deth", &deth_layout, NULL},
    [HEADER_XRCETH] = {"xrceth", &xrceth_layout, NULL},
    [HEADER_FETH] = {"feth", &feth_layout, NULL},
    [HEADER_RETH] = {"reth", &reth_layout, NULL},
    [HEADER_ATOMIC] = {"atomic_eth", &atomic_eth_layout, NULL},
    [HEADER_AETH] = {"aeth", &aeth_layout, NULL},
    [HEADER_ATOMIC_ACK] = {"atomic_ack_eth", &atomic_ack_eth_layout, NULL},
    [HEADER_IMMEDIATE] = {"immediate", &immediate_layout, NULL},
    [HEADER_IETH] = {"ieth", &ieth_layout, NULL},
};

const char *const verdict_names[] = {"unchecked", "good", "bad"};

#define HAS(header) (1U << HEADER_##header)

/* By the low five bits of an opcode; vocabulary.c has their names. */
static const uint32_t headers_of_operation[32] = {
    [3] = HAS(IMMEDIATE),
    [5] = HAS(IMMEDIATE),
    [6] = HAS(RETH),
    [9] = HAS(IMMEDIATE),
    [10] = HAS(RETH),
    [11] = HAS(RETH) | HAS(IMMEDIATE),
    [12] = HAS(RETH),
    [13] = HAS(AETH),
    [15] = HAS(AETH),
    [16] = HAS(AETH),
    [17] = HAS(AETH),
    [18] = HAS(AETH) | HAS(ATOMIC_ACK),
    [19] = HAS(ATOMIC),
    [20] = HAS(ATOMIC),
    [22] = HAS(IETH),
    [23] = HAS(IETH),
    [28] = HAS(FETH) | HAS(RETH),
    [29] = HAS(RETH),
};

enum { FIRST_RESPONSE = 13, LAST_RESPONSE = 18 };

/* Offsets count from the frame's first byte. */
struct parser {
    struct dissection *packet;
    const struct crc_tables *tables;
    const uint8_t *bytes;
    size_t at;
    size_t captured;
    size_t end;    /* of the packet on the wire, narrowed by each length that a header states */
    bool has_icrc; /* just before that */
};

static void object(struct parser *parser, const char *why)
{
    if (!parser->packet->malformed)
        parser->packet->malformed = why;
}

static bool has_room(struct parser *parser, size_t size)
{
    if (parser->at + size > parser->end)
        object(parser, "it ends inside a header");
    return parser->at + size <= parser->end && parser->at + size <= parser->captured;
}

static const void *take(struct parser *parser, enum header header)
{
    struct dissection *packet = parser->packet;
    struct layer layer = dissect_known_headers[header];
    if (!has_room(parser, layer.layout->size))
        return NULL;
    layer.bytes = parser->bytes + parser->at;
    parser->at += layer.layout->size;
    packet->headers[packet->header_count++] = layer;
    return layer.bytes;
}

/* What follows the stated end is padding, or the checksum of a lower layer. */
static void end_at(struct parser *parser, size_t end, const char *if_too_long)
{
    if (end > parser->end)
        object(parser, if_too_long);
    else
        parser->end = end;
}

static uint32_t extended_headers(unsigned opcode)
{
    unsigned operation = opcode & ~(unsigned)SERVICE_MASK;
    uint32_t headers = headers_of_operation[operation];
    bool is_request = operation < FIRST_RESPONSE || operation > LAST_RESPONSE;
    switch (opcode & SERVICE_MASK) {
    case SERVICE_RC:
    case SERVICE_UC:
        return headers;
    case SERVICE_RD:
        return headers | HAS(RDETH) | (is_request ? HAS(DETH) : 0);
    case SERVICE_UD:
        return headers | HAS(DETH);
    case SERVICE_XRC:
        return headers | (is_request ? HAS(XRCETH) : 0);
    default:
        return 0;
    }
}

/* The SA also answers clients that use a queue pair of their own. */
static void find_datagram(struct parser *parser)
{
    struct dissection *packet = parser->packet;
    if (bth_opcode(packet->bth) != OPCODE_UD_SEND ||
        (bth_dest_qp(packet->bth) > 1 && deth_source_qp(packet->deth) != 1))
        return;
    size_t captured = parser->captured - parser->at;
    size_t length = captured < packet->payload_length ? captured : packet->payload_length;
    if (length >= sizeof(struct mad)) {
        packet->mad = (const struct mad *)(parser->bytes + parser->at);
        packet->mad_length = length;
    }
    bool is_omni_path = packet->mad && mad_base_version(packet->mad) == OPA_BASE_VERSION;
    if (packet->payload_length != MAD_SIZE && !is_omni_path)
        object(parser, "its management datagram is not 256 bytes long");
    if (packet->payload_length > OPA_MAD_SIZE)
        object(parser, "its management datagram is longer than 2048 bytes");
}

static enum verdict verdict_of(uint32_t crc, const uint8_t *stored, size_t size)
{
    return crc == crc_load(stored, size) ? CRC_GOOD : CRC_BAD;
}

/* From the BTH through the ICRC. */
static void take_transport(struct parser *parser)
{
    struct dissection *packet = parser->packet;
    if (!(packet->bth = take(parser, HEADER_BTH)))
        return;
    for (uint32_t left = extended_headers(bth_opcode(packet->bth)); left; left &= left - 1) {
        enum header header = (enum header)__builtin_ctz(left);
        const void *bytes = take(parser, header);
        if (!bytes)
            return;
        if (header == HEADER_DETH)
            packet->deth = bytes;
    }
    size_t trailer = ICRC_SIZE + (size_t)bth_pad_count(packet->bth);
    if (parser->at + trailer > parser->end) {
        object(parser, "it has no room for its padding and ICRC");
        return;
    }
    packet->payload_length = parser->end - trailer - parser->at;
    parser->has_icrc = !packet->malformed;
    find_datagram(parser);
}

/* RoCE's covers everything from the header at `first`. */
static void check_icrc(struct parser *parser, enum crc_start start, size_t first)
{
    if (!parser->has_icrc || parser->end > parser->captured)
        return;
    const uint8_t *bytes = parser->bytes + first;
    size_t length = parser->end - ICRC_SIZE - first;
    uint32_t icrc =
        icrc_of(parser->tables, start, bytes, (size_t)(parser->packet->bth->bytes - bytes), length);
    parser->packet->icrc = verdict_of(icrc, bytes + length, ICRC_SIZE);
}

static void take_global(struct parser *parser)
{
    const struct grh *grh = parser->packet->grh = take(parser, HEADER_GRH);
    if (!grh)
        return;
    end_at(parser, parser->at + grh_payload_length(grh), "it is shorter than its GRH says");
    if (grh_next_header(grh) == GRH_NEXT_IS_TRANSPORT)
        take_transport(parser);
}

/* Some sniffers leave the VCRC out. `last` is where the capture of the packet ends. */
static void check_link_crcs(struct parser *parser, size_t first, size_t vcrc_at, size_t last)
{
    struct dissection *packet = parser->packet;
    if (vcrc_at > last || vcrc_at < first + sizeof(struct lrh) + ICRC_SIZE)
        return;
    const uint8_t *icrc = parser->bytes + vcrc_at - ICRC_SIZE;
    struct link_crcs crcs =
        link_crcs_of(parser->tables, parser->bytes + first, vcrc_at - ICRC_SIZE - first);
    if (parser->has_icrc)
        packet->icrc = verdict_of(crcs.icrc, icrc, ICRC_SIZE);
    if (vcrc_at + VCRC_SIZE <= last)
        packet->vcrc = verdict_of(vcrc_finish(parser->tables, crcs, crc_load(icrc, ICRC_SIZE)),
                                  icrc + ICRC_SIZE, VCRC_SIZE);
}

static void take_infiniband(struct parser *parser)
{
    struct dissection *packet = parser->packet;
    size_t first = parser->at;
    size_t last = parser->end < parser->captured ? parser->end : parser->captured;
    packet->length = parser->end - first;
    if (!(packet->lrh = take(parser, HEADER_LRH)))
        return;
    size_t vcrc_at = first + 4 * (size_t)lrh_packet_length(packet->lrh);
    end_at(parser, vcrc_at, "it is shorter than its LRH says");
    switch (lrh_next_header(packet->lrh)) {
    case LRH_NEXT_BTH:
        take_transport(parser);
        break;
    case LRH_NEXT_GRH:
        take_global(parser);
        break;
    default:
        if (take(parser, lrh_next_header(packet->lrh) == LRH_NEXT_RAW ? HEADER_RWH : HEADER_IPV6))
            packet->payload_length = parser->end - parser->at;
    }
    if (parser->end < vcrc_at) {
        object(parser, "its LRH and its GRH disagree about its length");
        parser->has_icrc = false;
    }
    check_link_crcs(parser, first, vcrc_at, last);
}

/* `end` is where the IP header says that the packet does. */
static bool take_udp(struct parser *parser, enum crc_start start, size_t first, size_t end)
{
    const struct udp *udp = take(parser, HEADER_UDP);
    if (!udp || udp_destination_port(udp) != ROCE_UDP_PORT)
        return false;
    end_at(parser, end, "it is shorter than its IP header says");
    take_transport(parser);
    check_icrc(parser, start, first);
    return true;
}

static bool take_ipv4(struct parser *parser)
{
    size_t first = parser->at;
    const struct ipv4 *ip = parser->packet->ipv4 = take(parser, HEADER_IPV4);
    if (!ip || ipv4_protocol(ip) != IP_NEXT_IS_UDP || ipv4_fragment_offset(ip) ||
        4U * ipv4_header_words(ip) < sizeof *ip)
        return false;
    parser->at = first + 4U * ipv4_header_words(ip);
    if (ipv4_more_fragments(ip))
        object(parser, "it is an IP fragment");
    return take_udp(parser, CRC_FROM_IPV4, first, first + ipv4_total_length(ip));
}

static bool take_ipv6(struct parser *parser)
{
    size_t first = parser->at;
    const struct grh *ip = parser->packet->grh = take(parser, HEADER_IPV6);
    return ip && grh_next_header(ip) == IP_NEXT_IS_UDP &&
           take_udp(parser, CRC_FROM_IPV6, first, parser->at + grh_payload_length(ip));
}

static bool take_ether_payload(struct parser *parser, unsigned type)
{
    for (unsigned i = 0; i < MOST_VLANS && (type == ETHER_VLAN || type == ETHER_SERVICE_VLAN);
         i++) {
        const struct vlan *vlan = take(parser, HEADER_VLAN + i);
        type = vlan ? vlan_ether_type(vlan) : 0;
    }
    if (type != ETHER_ROCE)
        return (type == ETHER_IPV4 && take_ipv4(parser)) ||
               (type == ETHER_IPV6 && take_ipv6(parser));
    size_t first = parser->at;
    take_global(parser);
    check_icrc(parser, CRC_FROM_GRH, first);
    return true;
}

static bool take_ethernet(struct parser *parser)
{
    parser->packet->length = parser->end - parser->at;
    const struct ethernet *ethernet = take(parser, HEADER_ETHERNET);
    return ethernet && take_ether_payload(parser, ethernet_ether_type(ethernet));
}

/* Real files misstate the record's length, so only the wire length counts. */
static bool take_erf(struct parser *parser)
{
    struct dissection *packet = parser->packet;
    const struct erf *erf = (const struct erf *)parser->bytes;
    if (!has_room(parser, sizeof *erf))
        return true;
    if (erf_type(erf) != ERF_INFINIBAND && erf_type(erf) != ERF_ETHERNET)
        return false;
    parser->at = sizeof *erf;
    for (bool more = erf_has_extension(erf); more; parser->at += ERF_EXTENSION_SIZE) {
        if (!has_room(parser, ERF_EXTENSION_SIZE))
            return true;
        more = wire_get(parser->bytes + parser->at, 0, 1);
    }
    parser->at += erf_type(erf) == ERF_ETHERNET ? ERF_ETHERNET_PAD : 0;
    parser->end = parser->at + erf_wire_length(erf);
    packet->is_snapped = parser->captured < parser->end;
    packet->lost_before = erf_lost_before(erf);
    if (erf_nanoseconds(erf))
        packet->time = erf_nanoseconds(erf);
    if (erf_type(erf) == ERF_ETHERNET)
        return take_ethernet(parser);
    take_infiniband(parser);
    return true;
}

bool dissect(const struct frame *frame, const struct crc_tables *tables, struct dissection *packet)
{
    *packet = (struct dissection){
        .number = frame->number,
        .time = frame->time,
        .length = frame->length,
        .is_snapped = frame->captured < frame->length,
    };
    struct parser parser = {packet, tables, frame->bytes, 0, frame->captured, frame->length, false};
    const void *cooked;
    switch (frame->link_type) {
    case LINK_ERF:
        return take_erf(&parser);
    case LINK_INFINIBAND:
        take_infiniband(&parser);
        return true;
    case LINK_ETHERNET:
        return take_ethernet(&parser);
    case LINK_COOKED:
        cooked = take(&parser, HEADER_COOKED);
        return cooked && take_ether_payload(&parser, cooked_ether_type(cooked));
    case LINK_COOKED2:
        cooked = take(&parser, HEADER_COOKED2);
        return cooked && take_ether_payload(&parser, cooked2_ether_type(cooked));
    }
    return false;
}
