#include "base/out.h"

#include <stdlib.h>

#include "support/test.h"

static void report(struct out *out)
{
    out_object(out, NULL);
    out_string(out, "name", "a\"b\\\033[2J\xff \u00e9\u200b");
    out_line(out, "found");
    out_uint(out, "hosts", 12);
    out_guid(out, "guid", 0xabc);
    out_end(out);
    out_list(out, "faults");
    out_end(out);
    out_table(out, "phases");
    for (unsigned i = 0; i < 2; i++) {
        out_object(out, NULL);
        out_string(out, "phase", i ? "discover" : "arm");
        out_real(out, "s", i ? 10.5 : 2, 1);
        out_end(out);
    }
    out_end(out);
    out_end(out);
}

static void assert_written(enum out_format format, const char *expected)
{
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    struct out *out = out_open(stream, format);
    report(out);
    assert_true(out_close(out));
    fclose(stream);
    assert_string_equal(text, expected);
    free(text);
}

static void text_is_aligned_and_harmless(void **state)
{
    (void)state;
    assert_written(OUT_TEXT, "name: a\"b\\\ufffd[2J\ufffd \u00e9\ufffd\n"
                             "found: hosts=12 guid=0x0000000000000abc\n"
                             "phases:\n"
                             "  phase        s\n"
                             "  arm        2.0\n"
                             "  discover  10.5\n");
}

static void json_keeps_types_and_escapes(void **state)
{
    (void)state;
    assert_written(
        OUT_JSON,
        "{\"name\":\"a\\\"b\\\\\ufffd[2J\ufffd \u00e9\ufffd\","
        "\"found\":{\"hosts\":12,\"guid\":\"0x0000000000000abc\"},\"faults\":[],"
        "\"phases\":[{\"phase\":\"arm\",\"s\":2.0},{\"phase\":\"discover\",\"s\":10.5}]}\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_aligned_and_harmless),
        cmocka_unit_test(json_keeps_types_and_escapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
