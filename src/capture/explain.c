#include "capture/explain.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/random.h"
#include "wire/catalog.h"
#include "wire/omni_path.h"
#include "wire/print.h"
#include "wire/segments.h"
#include "wire/sync.h"
#include "wire/words.h"

static void object(struct packet *packet, const char *why)
{
    if (!packet->wire.malformed)
        packet->wire.malformed = why;
}

static void find_link_addresses(struct packet *packet)
{
    const struct dissection *wire = &packet->wire;
    if (wire->lrh) {
        address_set_lid(&packet->from, lrh_slid(wire->lrh));
        address_set_lid(&packet->to, lrh_dlid(wire->lrh));
    } else if (wire->ipv4) {
        address_set(&packet->from, ADDRESS_IPV4, ipv4_source(wire->ipv4), sizeof(uint32_t));
        address_set(&packet->to, ADDRESS_IPV4, ipv4_destination(wire->ipv4), sizeof(uint32_t));
    } else if (wire->grh) {
        address_set(&packet->from, ADDRESS_GID, grh_sgid(wire->grh), sizeof(struct gid));
        address_set(&packet->to, ADDRESS_GID, grh_dgid(wire->grh), sizeof(struct gid));
    } else {
        packet->from = packet->to = (struct address){.kind = ADDRESS_NONE};
    }
}

static void find_route(struct packet *packet, const uint8_t *ports, uint32_t start_lid)
{
    const struct mad *mad = packet->wire.mad;
    bool is_returning = mad_status(mad) & STATUS_RETURNING;
    struct address *origin = is_returning ? &packet->to : &packet->from;
    if (mad_hop_count(mad) > MAX_HOPS) {
        object(packet, "its directed route has more than 63 hops");
        return;
    }
    address_set_route(is_returning ? &packet->from : &packet->to, ports, mad_hop_count(mad));
    if (start_lid <= LID_MAX_UNICAST)
        address_set_lid(origin, start_lid);
    else
        address_set_route(origin, NULL, 0);
}

static const struct wire_layout *omni_path_header(unsigned mgmt_class)
{
    return mgmt_class == CLASS_SMP_DIRECTED ? &opa_smp_layout
           : mgmt_class == CLASS_SMP_LID    ? &opa_smp_lid_layout
           : rmpp_data_offset(mgmt_class)   ? catalog_class(mgmt_class)->header
                                            : &opa_mad_layout;
}

static bool header_fits(const struct wire_layout *header, size_t length)
{
    if (length < header->size)
        FOR_EACH_FIELD (field, header)
            if (field->offset + (field->format == WIRE_DATA ? 0U : field->bits) > 8 * length)
                return false;
    return true;
}

static size_t without_final_zeros(const uint8_t *bytes, size_t length)
{
    static const uint8_t zeros[sizeof(uint64_t)];
    while (length >= sizeof zeros &&
           memcmp(bytes + length - sizeof zeros, zeros, sizeof zeros) == 0)
        length -= sizeof zeros;
    while (length && !bytes[length - 1])
        length--;
    return length;
}

static void find_records(struct packet *packet, const struct wire_layout *record,
                         struct reassembly *reassembly)
{
    const struct mad *mad = packet->wire.mad;
    size_t stride = 8 * (size_t)sa_mad_attribute_offset((const struct sa_mad *)mad);
    if (stride && stride < record->size)
        object(packet, "its records stand closer together than they are long");
    /* The receiver would have dropped it. */
    if (dissection_is_faulty(&packet->wire) || packet->wire.mad_length < MAD_SIZE)
        return;
    uint64_t key = hash64(hash64(mad_tid(mad)) + address_key(&packet->to)) | 1;
    packet->message.record = record;
    packet->message.records = reassemble(reassembly, key, (const struct sa_mad *)mad, record->size);
}

/* A refusal may repeat the query. The attributes that all classes have take no mask. */
static uint64_t meaningful_components(const struct mad *mad)
{
    if (mad_mgmt_class(mad) != CLASS_SA || mad_attribute(mad) <= ATTR_INFORM_INFO ||
        (mad_is_response(mad) && !mad_status(mad)))
        return WIRE_ALL_COMPONENTS;
    uint64_t mask = sa_mad_component_mask((const struct sa_mad *)mad);
    return mad_attribute(mad) == ATTR_MULTIPATH_RECORD ? mask | COMPONENT(multipath_record, gid)
                                                       : mask;
}

static void find_data(struct packet *packet, const struct wire_layout *layout, size_t offset)
{
    struct message *message = &packet->message;
    const struct mad *mad = packet->wire.mad;
    const uint8_t *data = (const uint8_t *)mad + offset;
    size_t length = packet->wire.mad_length - offset;
    if (!layout) {
        bool is_plain_smp =
            class_is_smp(mad_mgmt_class(mad)) && mad_base_version(mad) != OPA_BASE_VERSION;
        message->raw = data;
        message->raw_length =
            without_final_zeros(data, is_plain_smp ? earlier(length, SMP_DATA_SIZE) : length);
        return;
    }
    if (layout->size > length)
        return;
    message->components = meaningful_components(mad);
    bool needs_none = mad_result(mad) ||
                      (mad_method(mad) == METHOD_GET && message->components == WIRE_ALL_COMPONENTS);
    if (message->components && (!needs_none || without_final_zeros(data, layout->size)))
        message->data = (struct layer){"data", layout, data};
}

static void explain_omni_path(struct packet *packet)
{
    const struct wire_layout *header = packet->message.header.layout;
    const struct opa_smp *smp = (const struct opa_smp *)packet->wire.mad;
    if (header == &opa_smp_layout)
        find_route(packet, opa_smp_initial_path(smp), opa_smp_dr_slid(smp));
    find_data(packet, NULL, header->fields[header->field_count - 1].offset / 8);
}

static void explain_infiniband(struct packet *packet, const struct class_info *info,
                               struct reassembly *reassembly)
{
    struct message *message = &packet->message;
    const struct mad *mad = packet->wire.mad;
    const struct attribute *attribute = catalog_attribute(info->id, mad_attribute(mad));
    const struct wire_layout *layout = attribute ? attribute->layout : NULL;
    if (attribute && attribute->modifier)
        message->modifier =
            (struct layer){"modifier", attribute->modifier,
                           mad->bytes + mad_layout.fields[mad_field_modifier].offset / 8};
    message->attribute_name = layout ? layout->name : NULL;
    if (message->header.layout != info->header)
        return;

    const struct smp *smp = (const struct smp *)mad;
    if (info->id == CLASS_SMP_DIRECTED)
        find_route(packet, smp_initial_path(smp), smp_dr_slid(smp));
    if (mad_is_sync(mad)) {
        message->class_name = SYNC_CLASS_NAME;
        if (mad_attribute(mad) == ATTR_SYNC_UPDATE) {
            message->attribute_name = SYNC_ATTRIBUTE_NAME;
            layout = mad_is_response(mad) ? &sync_piece_layout : &sync_request_layout;
        }
    }
    if (message->rmpp && rmpp_type(message->rmpp) != RMPP_DATA)
        return;
    if (message->rmpp && layout && info->id == CLASS_SA && mad_is_response(mad))
        find_records(packet, layout, reassembly);
    else if (!layout || !message_is_continuation(message))
        find_data(packet, layout, catalog_data_offset(info, attribute));
}

void explain(struct packet *packet, struct reassembly *reassembly)
{
    const struct mad *mad = packet->wire.mad;
    struct message *message = &packet->message;
    find_link_addresses(packet);
    if (!mad)
        return;
    const struct class_info *info = catalog_class(mad_mgmt_class(mad));
    bool is_omni_path = mad_base_version(mad) == OPA_BASE_VERSION;
    const struct wire_layout *header =
        is_omni_path ? omni_path_header(mad_mgmt_class(mad)) : info->header;
    bool has_header = header_fits(header, packet->wire.mad_length);
    *message = (struct message){
        .class_name = words_name(WIRE_CLASS, mad_mgmt_class(mad)),
        .header = {"mad", has_header ? header : &mad_layout, mad},
    };
    if (!has_header && !packet->wire.is_snapped)
        object(packet, "it ends inside a header");
    if (has_header && rmpp_is_active(mad)) {
        message->rmpp = rmpp_mad_rmpp((const struct rmpp_mad *)mad);
        if (rmpp_type(message->rmpp) == RMPP_DATA && !rmpp_segment(message->rmpp))
            object(packet, "its RMPP segment has the number 0");
    }
    if (!is_omni_path)
        explain_infiniband(packet, info, reassembly);
    else if (has_header)
        explain_omni_path(packet);
}

void explain_each_layout(void (*visit)(void *context, const char *name,
                                       const struct wire_layout *layout),
                         void *context)
{
    static const struct layer uncatalogued[] = {
        {"mad", &mad_layout, NULL},           {"mad", &opa_mad_layout, NULL},
        {"mad", &opa_smp_layout, NULL},       {"mad", &opa_smp_lid_layout, NULL},
        {"data", &sync_request_layout, NULL}, {"data", &sync_piece_layout, NULL},
    };
    for (const struct layer *header = dissect_known_headers; header->name; header++)
        visit(context, header->name, header->layout);
    for (size_t i = 0; i < COUNT_OF(uncatalogued); i++)
        visit(context, uncatalogued[i].name, uncatalogued[i].layout);
    FOR_EACH_CLASS (info) {
        visit(context, "mad", info->header);
        FOR_EACH_ATTRIBUTE (each, info) {
            visit(context, "data", each->layout);
            if (each->modifier)
                visit(context, "modifier", each->modifier);
        }
    }
}
