/* Assigning, printing, matching and blanking, on cases worked out from the specification. */
#include <stdlib.h>

#include "base/alloc.h"
#include "support/test.h"
#include "wire/catalog.h"
#include "wire/keys.h"
#include "wire/link.h"
#include "wire/match.h"
#include "wire/parse.h"
#include "wire/print.h"
#include "wire/words.h"

struct filled {
    uint8_t bytes[MAD_SIZE];
    struct wire_changes changes;
    struct error error;
    bool ok;
};

/* The assignments are separated by spaces. */
static struct filled try_fill(const struct wire_layout *layout, const char *assignments)
{
    struct filled filled = {0};
    char *text = strdup(assignments);
    char *words[16];
    size_t count = 0;
    for (char *rest = *text ? text : NULL; rest;)
        words[count++] = strsep(&rest, " ");
    filled.ok = wire_assign(layout, filled.bytes, words, count, &filled.changes, &filled.error);
    free(text);
    return filled;
}

static struct filled fill(const struct wire_layout *layout, const char *assignments)
{
    struct filled filled = try_fill(layout, assignments);
    assert_ok(filled.ok, filled.error);
    return filled;
}

static void names_and_values_are_taken_as_people_type_them(void **state)
{
    (void)state;
    struct filled port =
        fill(&port_info_layout, "PortState=armed link-width-enabled=1x,4X "
                                "neighbor_mtu=4096 link_speed_ext_enabled=EDR|hdr LID=0x12");
    assert_int_equal(port.bytes[32], 3);
    assert_int_equal(port.bytes[29], 3);
    assert_int_equal(port.bytes[36], 0x50);
    assert_int_equal(port.bytes[63], 6);
    assert_int_equal(port.bytes[17], 0x12);
    assert_int_equal(port.changes.bits[32], 0x0f);

    struct filled keys = fill(&pkey_table_layout, "p_key=0xffff,0x8001 p_key[3]=5 p_key.30=6,7");
    assert_memory_equal(keys.bytes, "\xff\xff\x80\x01\0\0\0\5", 8);
    assert_memory_equal(keys.bytes + 60, "\0\6\0\7", 4);
    assert_int_equal(fill(&vl_arbitration_layout, "entry.2.weight=9").bytes[5], 9);

    struct filled trap = fill(&notice_layout, "lid=7 port=3 trap_number=129 is_generic=1");
    assert_memory_equal(trap.bytes + 10, "\0\0\0\7\3", 5);
}

static void mistakes_are_named(void **state)
{
    (void)state;
    const struct {
        const struct wire_layout *layout;
        const char *assignment;
        const char *message;
    } cases[] = {
        {&port_info_layout, "port_stat=Down", "no field 'port_stat'; did you mean 'port_state'?"},
        {&port_info_layout, "port_state=Actve", "did you mean 'Active'?"},
        {&port_info_layout, "link_width_enabled=4", "is none of 1X, 2X, 4X"},
        {&path_record_layout, "rate=10", "is none of 2.5Gb/s, 10Gb/s"},
        {&port_info_layout, "lmc=8", "lmc: '8' does not fit: the most is 7"},
        {&port_info_layout, "lid=-1", "not a number"},
        {&port_info_layout, "lid=", "not a number"},
        {&port_info_layout, "lid", "not FIELD=VALUE"},
        {&port_info_layout, "m_key=0xsecret", "'(hidden)' is not a number"},
        {&path_record_layout, "dgid=1.2.3.4", "not a GID"},
        {&pkey_table_layout, "p_key.31=1,2", "only 32 items"},
        {&vl_arbitration_layout, "weight=1",
         "32 fields 'weight'; name one, such as entry.0.weight"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct filled filled = try_fill(cases[i].layout, cases[i].assignment);
        assert_false(filled.ok);
        assert_contains(filled.error.text, cases[i].message);
    }
    const struct class_info *info;
    struct error error;
    assert_null(catalog_named("portinof", CLASS_SMP_LID, &info, &error));
    assert_contains(error.text, "did you mean 'PortInfo'?");
}

static void assert_printed(const struct wire_layout *layout, const char *assignments,
                           const char *expected)
{
    struct filled filled = fill(layout, assignments);
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    struct out *out = out_open(stream, OUT_JSON);
    out_object(out, NULL);
    wire_print(out, layout, filled.bytes, filled.changes.components, WIRE_HIDE_KEYS);
    out_end(out);
    assert_true(out_close(out));
    fclose(stream);
    assert_string_equal(text, expected);
    free(text);
}

static void a_mask_prints_only_its_components(void **state)
{
    (void)state;
    assert_printed(&path_record_layout, "sgid=fe80::1 rate=0x11",
                   "{\"sgid\":\"fe80::1\",\"rate_selector\":\"exactly\",\"rate\":\"200Gb/s\"}\n");
    assert_printed(&port_info_record_layout, "capability_mask=0x4003 m_key=5",
                   "{\"m_key\":\"hidden\",\"capability_mask\":\"is_sm,extended_speeds,0x1\"}\n");
    assert_printed(&service_record_layout,
                   "service_name=a\"\033 service_data16.1=2 service_data64=3,4",
                   "{\"service_name\":\"a\\\"\ufffd\",\"service_data16.1\":\"0x0002\","
                   "\"service_data64\":[\"0x0000000000000003\",\"0x0000000000000004\"]}\n");
}

static bool matches(const struct wire_layout *layout, const char *query, const char *record,
                    uint64_t subsets)
{
    struct filled wanted = fill(layout, query);
    struct wire_match match;
    wire_match_compile(&match, layout, wanted.bytes, wanted.changes.components, subsets);
    return wire_matches(&match, fill(layout, record).bytes);
}

static void records_match_by_kind(void **state)
{
    (void)state;
    const struct wire_layout *member = &member_record_layout;
    assert_true(matches(member, "", "sl=1", 0));
    assert_true(matches(member, "sl=1", "sl=1 flow_label=0xfffff", 0));
    assert_false(matches(member, "sl=1 mlid=0xc000", "sl=1 mlid=0xc001", 0));
    assert_true(matches(member, "mtu=2048", "mtu=2048", 0));
    assert_false(matches(member, "mtu=2048", "mtu=4096", 0));
    assert_true(matches(member, "mtu=2048 mtu_selector=greater", "mtu=4096", 0));
    assert_false(matches(member, "mtu=2048 mtu_selector=greater", "mtu=2048", 0));
    assert_true(matches(member, "mtu=256 mtu_selector=best", "mtu=2048", 0));
    /* 14 Gb/s has a higher code than 120. */
    assert_true(matches(member, "rate_selector=less rate=120Gb/s", "rate=14Gb/s", 0));
    assert_false(matches(member, "rate_selector=less rate=14Gb/s", "rate=120Gb/s", 0));

    const struct wire_layout *port = &port_info_record_layout;
    uint64_t mask = COMPONENT_IN(port_info_record, info, port_info, capability_mask);
    assert_false(matches(port, "capability_mask=is_sm", "capability_mask=is_sm,trap", 0));
    assert_true(matches(port, "capability_mask=is_sm", "capability_mask=is_sm,trap", mask));
    assert_false(matches(port, "capability_mask=is_sm,cm", "capability_mask=is_sm,trap", mask));

    assert_true(matches(&guid_info_record_layout, "guid.1=5", "guid=4,5,6", 0));
    assert_false(matches(&guid_info_record_layout, "guid.2=5", "guid=4,5,6", 0));
    assert_false(matches(&node_record_layout, "description=node1", "description=node10", 0));
    assert_true(matches(&node_record_layout, "description=node1", "description=node1", 0));
}

/* Records of 72 bytes straddle segments of 200. */
static void keys_are_blanked_in_every_segment_of_a_table(void **state)
{
    (void)state;
    enum { STRIDE = 72, KEY_AT = 4 };
    for (unsigned segment = 1; segment <= 10; segment++) {
        struct sa_mad mad;
        memset(&mad, 0xff, sizeof mad);
        struct mad *header = sa_mad_edit_header(&mad);
        mad_set_base_version(header, MAD_BASE_VERSION);
        mad_set_mgmt_class(header, CLASS_SA);
        mad_set_attribute(header, ATTR_PORT_INFO_RECORD);
        rmpp_set_segment(sa_mad_edit_rmpp(&mad), segment);
        sa_mad_set_attribute_offset(&mad, STRIDE / 8);
        mad_blank_keys(header, sizeof mad);
        assert_int_equal(sa_mad_sm_key(&mad), 0);
        for (unsigned i = 0; i < SA_DATA_SIZE; i++) {
            unsigned into = ((segment - 1) * SA_DATA_SIZE + i) % STRIDE;
            assert_int_equal(sa_mad_data(&mad)[i], into >= KEY_AT && into < KEY_AT + 8 ? 0 : 0xff);
        }
    }
}

static void the_names_of_rates_agree_with_their_speeds(void **state)
{
    (void)state;
    for (unsigned rate = 0; rate < 64; rate++) {
        const char *name = words_name(WIRE_RATE, rate);
        assert_int_equal(name ? 1000 * strtod(name, NULL) : 0, rate_megabits(rate));
    }
    assert_int_equal(link_rate(WIDTH_4X, SPEED_XDR), 23);
    assert_int_equal(link_rate(WIDTH_2X, SPEED_HDR), 16);
    assert_int_equal(link_rate(WIDTH_12X, SPEED_FDR), 14);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_and_values_are_taken_as_people_type_them),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(a_mask_prints_only_its_components),
        cmocka_unit_test(records_match_by_kind),
        cmocka_unit_test(keys_are_blanked_in_every_segment_of_a_table),
        cmocka_unit_test(the_names_of_rates_agree_with_their_speeds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
