/* Whatever is packed comes back, both from the unpacker and from another library's gzip reader. */
#include <libdeflate.h>

#include "base/alloc.h"
#include "base/random.h"
#include "support/test.h"
#include "web/packed.h"

static void assert_unpacks(struct packed *packed, const struct buffer *text, size_t room)
{
    struct unpacker *unpacker = unpacker_create(packed);
    struct buffer plain = {0};
    char *piece = NEW_ARRAY(char, room);
    for (size_t length = room; length == room;) {
        length = unpacker_read(unpacker, piece, room);
        buffer_add(&plain, piece, length);
    }
    assert_int_equal(plain.length, text->length);
    assert_int_equal(memcmp(plain.bytes, text->bytes, text->length), 0);
    free(piece);
    buffer_free(&plain);
    unpacker_destroy(unpacker);
}

static void assert_is_gzip(const struct packed *packed, struct buffer *text, const char *last_words)
{
    struct buffer file = {0};
    buffer_add(&file, packed_bytes(packed)->bytes, packed_bytes(packed)->length);
    packed_add_ending(packed, last_words, &file);
    buffer_add_string(text, last_words);
    char *plain = NEW_ARRAY(char, text->length + 1);
    struct libdeflate_decompressor *reader = libdeflate_alloc_decompressor();
    assert_int_equal(
        libdeflate_gzip_decompress(reader, file.bytes, file.length, plain, text->length, NULL),
        LIBDEFLATE_SUCCESS);
    assert_string_equal(plain, text->bytes);
    libdeflate_free_decompressor(reader);
    free(plain);
    buffer_free(&file);
}

static void texts_of_any_length_come_back(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 120; seed++) {
        size_t length = seed % 3 ? hash64(seed) % (2U << seed % 20) : seed / 3 * 4096;
        unsigned letters = seed % 2 ? 255 : 1 + seed % 4;
        struct buffer text = {0};
        buffer_add_string(&text, "");
        while (text.length < length)
            buffer_add_char(&text, (char)(1 + hash64(seed << 32 | text.length) % letters));
        struct packed *packed = packed_create();
        for (size_t at = 0, step; at < length; at += step) {
            step = 1 + hash64(seed + at) % (length - at);
            packed_add(packed, text.bytes + at, step);
        }
        assert_unpacks(packed_seal(packed), &text, seed % 4 ? 4096 : 1 << 18);
        assert_is_gzip(packed, &text, seed % 5 ? "age 1\n" : "");
        packed_release(packed);
        buffer_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(texts_of_any_length_come_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
