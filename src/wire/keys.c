#include "wire/keys.h"

#include "base/alloc.h"
#include "wire/catalog.h"
#include "wire/sa.h"
#include "wire/sync.h"
#include "wire/walk.h"

void wire_blank_keys(const struct wire_layout *layout, void *bytes)
{
    FOR_EACH_FIELD (field, layout) {
        uint8_t *at = (uint8_t *)bytes + field->offset / 8;
        if (field->format == WIRE_KEY)
            memset(at, 0, field->bits / 8);
        else if (field->format == WIRE_EMBEDDED || field->format == WIRE_NESTED)
            for (unsigned item = 0; item < wire_items(field); item++)
                wire_blank_keys(wire_inner(field, bytes), at + item * field->bits / 8);
    }
}

static void blank_records(struct sa_mad *mad, size_t length, const struct wire_layout *layout)
{
    const struct rmpp *rmpp = sa_mad_rmpp(mad);
    bool in_table = (rmpp_flags(rmpp) & RMPP_ACTIVE) && sa_mad_attribute_offset(mad);
    size_t stride = in_table ? 8 * (size_t)sa_mad_attribute_offset(mad) : length;
    size_t before = in_table && rmpp_segment(rmpp) ? (rmpp_segment(rmpp) - 1UL) * SA_DATA_SIZE : 0;
    uint8_t *data = sa_mad_edit_data(mad);
    size_t left = length - SA_HEADER_SIZE;

    for (size_t into = before % stride; left > 0; into = 0) {
        size_t here = stride - into < left ? stride - into : left;
        if (into < layout->size) {
            uint8_t record[SA_DATA_SIZE] = {0};
            size_t known = into + here < layout->size ? here : layout->size - into;
            memcpy(record + into, data, known);
            wire_blank_keys(layout, record);
            memcpy(data, record + into, known);
        }
        data += here;
        left -= here;
    }
}

/* A manager's state holds the keys of services, at no fixed place. */
static void blank_update(struct vendor_mad *mad, size_t length)
{
    const struct rmpp *rmpp = vendor_mad_rmpp(mad);
    bool is_first = !(rmpp_flags(rmpp) & RMPP_ACTIVE) || rmpp_segment(rmpp) <= 1;
    size_t kept = rmpp_data_offset(CLASS_SYNC) + (is_first ? sizeof(struct sync_piece) : 0);
    memset((uint8_t *)mad + kept, 0, length - kept);
}

void mad_blank_keys(struct mad *mad, size_t length)
{
    const struct class_info *info = catalog_class(mad_mgmt_class(mad));
    const struct attribute *attribute = catalog_attribute(info->id, mad_attribute(mad));
    wire_blank_keys(info->header, mad);
    if (mad_is_sync(mad) && mad_is_response(mad))
        blank_update((struct vendor_mad *)mad, length);
    if (!attribute || mad_base_version(mad) == OPA_BASE_VERSION)
        return;
    if (info->id == CLASS_SA)
        blank_records((struct sa_mad *)mad, length, attribute->layout);
    else
        wire_blank_keys(attribute->layout, (uint8_t *)mad + catalog_data_offset(info, attribute));
}

void mad_blank_keys_quickly(struct mad *restrict mad, struct key_memo *restrict memo)
{
    unsigned attribute = mad_attribute(mad);
    /* A notice's keys move with its trap number. */
    if (!class_is_smp(mad_mgmt_class(mad)) || attribute == ATTR_NOTICE ||
        mad_base_version(mad) != MAD_BASE_VERSION) {
        mad_blank_keys(mad, MAD_SIZE);
        return;
    }
    __typeof__(*memo->masks) *mask = &memo->masks[attribute % COUNT_OF(memo->masks)];
    if (mask->subject != attribute + 1) {
        struct smp sample;
        memcpy(memset(&sample, UINT8_MAX, sizeof sample), mad, sizeof *mad);
        mad_blank_keys(smp_edit_header(&sample), sizeof sample);
        memcpy(mask->kept, memset(&sample, UINT8_MAX, sizeof *mad), sizeof mask->kept);
        mask->subject = attribute + 1;
    }
    uint8_t *bytes = (uint8_t *)mad;
    for (size_t i = 0; i < sizeof mask->kept; i++)
        bytes[i] &= mask->kept[i];
}
