/* Walks every table that the catalog and the packet headers lead to. */
#include <stdlib.h>

#include "base/alloc.h"
#include "base/random.h"
#include "support/test.h"
#include "wire/all.h"
#include "wire/catalog.h"
#include "wire/keys.h"
#include "wire/parse.h"
#include "wire/print.h"
#include "wire/words.h"

static ARRAY(const struct wire_layout *) layouts;

static void add_layout(const struct wire_layout *layout)
{
    FOR_EACH (known, layouts)
        if (*known == layout)
            return;
    ARRAY_PUSH(layouts, layout);
    FOR_EACH_FIELD (field, layout)
        if (field->embedded)
            add_layout(field->embedded);
}

static int gather_layouts(void **state)
{
    (void)state;
    const struct wire_layout *others[] = {&gid_layout,          &multicast_gid_layout,
                                          &grh_layout,          &lrh_layout,
                                          &rwh_layout,          &bth_layout,
                                          &deth_layout,         &rdeth_layout,
                                          &xrceth_layout,       &feth_layout,
                                          &reth_layout,         &atomic_eth_layout,
                                          &aeth_layout,         &atomic_ack_eth_layout,
                                          &immediate_layout,    &ieth_layout,
                                          &opa_mad_layout,      &opa_smp_layout,
                                          &opa_smp_lid_layout,  &trap_b_key_layout,
                                          &trap_unknown_layout, &trap_secret_layout,
                                          &erf_layout,          &ethernet_layout,
                                          &vlan_layout,         &cooked_layout,
                                          &cooked2_layout,      &ipv4_layout,
                                          &udp_layout,          &sync_request_layout,
                                          &sync_piece_layout};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        add_layout(others[i]);
    FOR_EACH_CLASS (info) {
        add_layout(info->header);
        FOR_EACH_ATTRIBUTE (each, info) {
            add_layout(each->layout);
            if (each->modifier)
                add_layout(each->modifier);
        }
    }
    return layouts.count > 130 ? 0 : 1;
}

static void no_rows_overlap_or_overrun(void **state)
{
    (void)state;
    FOR_EACH (layout, layouts) {
        bool taken[8 * OPA_MAD_SIZE] = {0};
        FOR_EACH_FIELD (field, *layout) {
            unsigned end = field->offset + field->bits * wire_items(field);
            if (end > 8U * (*layout)->size)
                fail_msg("%s.%s overruns", (*layout)->name, field->name);
            bool is_view = field->format == WIRE_RESERVED && field->embedded;
            for (unsigned bit = field->offset; bit < end && !is_view; bit++) {
                if (taken[bit])
                    fail_msg("%s.%s overlaps at bit %u", (*layout)->name, field->name, bit);
                taken[bit] = true;
            }
            if (!wire_is_number(field) || field->format == WIRE_KEY)
                assert_true(!wire_is_shown(field) ||
                            (field->offset % 8 == 0 && field->bits % 8 == 0));
        }
    }
}

static void attributes_fit_their_datagrams_and_are_found_again(void **state)
{
    (void)state;
    FOR_EACH_CLASS (info)
        FOR_EACH_ATTRIBUTE (each, info) {
            unsigned offset = catalog_data_offset(info, each);
            assert_in_range(offset, sizeof(struct mad), MAD_SIZE - each->layout->size);
            if (class_is_smp(info->id))
                assert_in_range(each->layout->size, 1, SMP_DATA_SIZE);
            assert_ptr_equal(catalog_attribute(info->id, each->id), each);

            const char *class_name = words_name(WIRE_CLASS, info->id);
            if (!class_name || info->id == CLASS_SMP_DIRECTED)
                continue;
            const struct class_info *found;
            struct error error;
            char *name = alloc_printf("%s.%s", class_name, each->alias ?: each->layout->name);
            assert_ptr_equal(catalog_named(name, CLASS_SA, &found, &error), each);
            assert_ptr_equal(found, info);
            free(name);
        }
    const struct class_info *congestion = catalog_class(CLASS_CONGESTION);
    assert_int_equal(
        catalog_data_offset(congestion, catalog_attribute(CLASS_CONGESTION, ATTR_CONGESTION_LOG)),
        32);
    assert_int_equal(
        catalog_data_offset(congestion, catalog_attribute(CLASS_CONGESTION, ATTR_CA_CONGESTION)),
        64);
}

static char *printed(const struct wire_place *place, const void *bytes, enum wire_keys keys)
{
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    struct out *out = out_open(stream, OUT_TEXT);
    wire_print_value(out, NULL, place->field, bytes, place->offset, keys);
    assert_true(out_close(out));
    fclose(stream);
    text[length - 1] = '\0';
    return text;
}

struct trip {
    const struct wire_layout *layout;
    uint8_t bytes[OPA_MAD_SIZE];
    bool checks_names;
};

static void make_plain_text(void *context, const struct wire_place *place)
{
    uint8_t *text = ((struct trip *)context)->bytes + place->offset / 8;
    for (unsigned i = 0; place->field->format == WIRE_TEXT && i < place->field->bits / 8U; i++)
        text[i] = (uint8_t)('!' + text[i] % 90);
}

static void print_and_parse(void *context, const struct wire_place *place)
{
    const struct trip *trip = context;
    struct error error;
    uint8_t copy[OPA_MAD_SIZE];
    memcpy(copy, trip->bytes, trip->layout->size);
    for (unsigned bit = place->offset; bit < place->offset + place->field->bits; bit++)
        copy[bit / 8] ^= (uint8_t)(0x80 >> bit % 8);
    assert_false(wire_place_equal(place, copy, trip->bytes));

    char *text = printed(place, trip->bytes, WIRE_SHOW_KEYS);
    assert_ok(wire_parse_value(place->field, text, copy, place->offset, &error), error);
    if (memcmp(copy, trip->bytes, trip->layout->size) != 0)
        fail_msg("%s.%s does not come back from '%s'", trip->layout->name, place->field->name,
                 text);
    free(text);

    char name[WIRE_NAME_SIZE];
    struct wire_place found;
    wire_place_name(place, name);
    if (trip->checks_names && place->item < 2 && (!place->outer || place->outer->item < 2)) {
        assert_ok(wire_find(trip->layout, trip->bytes, name, &found, &error), error);
        assert_int_equal(found.offset, place->offset);
    }
}

static void every_value_is_read_back_as_printed(void **state)
{
    (void)state;
    struct random random = {1};
    FOR_EACH (layout, layouts)
        for (unsigned round = 0; round < 12; round++) {
            struct trip trip = {*layout, .checks_names = round == 0};
            for (size_t i = 0; i < (*layout)->size; i++)
                trip.bytes[i] = (uint8_t)(round == 1 ? 0xff
                                                     : random_next(&random) >> 8 * (round % 3) &
                                                           (round % 2 ? 0xff : 0x13));
            wire_walk(*layout, trip.bytes, make_plain_text, &trip);
            wire_walk(*layout, trip.bytes, print_and_parse, &trip);
        }
}

static void every_name_of_a_value_is_read_back(void **state)
{
    (void)state;
    for (enum wire_format format = WIRE_CLASS; format < WIRE_FORMAT_COUNT; format++)
        for (uint64_t value = 0; value <= 256; value++) {
            uint64_t wanted = value == 256 ? UINT32_MAX : value;
            uint64_t got;
            char text[WORDS_SIZE];
            struct error error;
            assert_in_range(words_of(format, wanted, text), 1, WORDS_SIZE - 1);
            assert_ok(words_parse(format, text, &got, &error), error);
            assert_int_equal(got, wanted);
        }
}

static void check_blanked(void *context, const struct wire_place *place)
{
    static const uint8_t zeros[OPA_MAD_SIZE];
    const struct trip *trip = context;
    assert_int_equal(wire_place_equal(place, trip->bytes, zeros), place->field->format == WIRE_KEY);
    char *text = printed(place, trip->bytes, WIRE_HIDE_KEYS);
    assert_int_equal(strcmp(text, "hidden") == 0, place->field->format == WIRE_KEY);
    free(text);
}

static void keys_and_nothing_else_are_blanked_and_hidden(void **state)
{
    (void)state;
    FOR_EACH (layout, layouts) {
        struct trip trip = {.layout = *layout};
        memset(trip.bytes, 0xff, sizeof trip.bytes);
        wire_blank_keys(*layout, trip.bytes);
        wire_walk(*layout, trip.bytes, check_blanked, &trip);
    }
}

/* The last bit of each record that has published ones, and some before it. */
static void mask_bits_are_the_published_ones(void **state)
{
    (void)state;
#define BIT(n) (UINT64_C(1) << (n))
    assert_int_equal(COMPONENT(path_record, service_id), BIT(0) | BIT(1));
    assert_int_equal(COMPONENT(path_record, p_key), BIT(13));
    assert_int_equal(COMPONENT(path_record, packet_life_time), BIT(21));
    assert_int_equal(COMPONENT(multipath_record, service_id_high), BIT(16));
    assert_int_equal(COMPONENT(multipath_record, service_id_low), BIT(21));
    assert_int_equal(COMPONENT(link_record, to_lid), BIT(3));
    assert_int_equal(COMPONENT(vl_arbitration_record, block_num), BIT(2));
    assert_int_equal(COMPONENT(sl_to_vl_record, output_port), BIT(2));
    assert_int_equal(COMPONENT(pkey_table_record, port_num), BIT(2));
    assert_int_equal(COMPONENT(linear_table_record, block_num), BIT(1));
    assert_int_equal(COMPONENT(multicast_table_record, block_num), BIT(3));
    assert_int_equal(COMPONENT_IN(node_record, info, node_info, port_guid), BIT(8));
    assert_int_equal(COMPONENT(node_record, description), BIT(14));
    assert_int_equal(COMPONENT(service_record, service_name), BIT(6));
    assert_int_equal(COMPONENT(service_record, service_data64), BIT(35) | BIT(36));
    assert_int_equal(COMPONENT_IN(port_info_record, info, port_info, capability_mask), BIT(7));
    assert_int_equal(COMPONENT_IN(port_info_record, info, port_info, subnet_timeout), BIT(45));
    assert_int_equal(COMPONENT_IN(port_info_record, info, port_info, capability_mask2), BIT(53));
    assert_int_equal(COMPONENT_IN(port_info_record, info, port_info, link_speed_ext_enabled),
                     BIT(57));
    assert_int_equal(COMPONENT(member_record, proxy_join), BIT(17));
    assert_int_equal(COMPONENT(guid_info_record, info), BIT(12) - BIT(4));
    assert_int_equal(COMPONENT_IN(sm_info_record, info, sm_info, sm_state), BIT(6));
    assert_int_equal(COMPONENT_IN(inform_info_record, info, inform_info, producer_type), BIT(15));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_rows_overlap_or_overrun),
        cmocka_unit_test(attributes_fit_their_datagrams_and_are_found_again),
        cmocka_unit_test(every_value_is_read_back_as_printed),
        cmocka_unit_test(every_name_of_a_value_is_read_back),
        cmocka_unit_test(keys_and_nothing_else_are_blanked_and_hidden),
        cmocka_unit_test(mask_bits_are_the_published_ones),
    };
    return cmocka_run_group_tests(tests, gather_layouts, NULL);
}
