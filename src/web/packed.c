/* ISA-L deflates this kind of text several times faster than zlib, which took a third of a round.
 */
#include "web/packed.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdatomic.h>

#include "base/alloc.h"

enum { PIECE = 1 << 16 };

static const uint8_t gzip_header[10] = {0x1f, 0x8b, 8, [9] = 3};

struct deflater {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
    uint8_t piece[PIECE];
};

struct packed {
    struct deflater *deflater; /* until it is sealed */
    struct buffer bytes;
    size_t plain_length;
    uint32_t crc;
    FILE *json;
    atomic_uint holders;
};

struct unpacker {
    struct inflate_state state;
    struct packed *packed;
};

static struct deflater *deflater_create(void)
{
    struct deflater *deflater = NEW(struct deflater);
    isal_deflate_init(&deflater->stream);
    deflater->stream.level = 1;
    deflater->stream.level_buf = deflater->tables;
    deflater->stream.level_buf_size = sizeof deflater->tables;
    return deflater;
}

static void deflate_into(struct buffer *into, struct deflater *deflater, const void *bytes,
                         size_t length)
{
    struct isal_zstream *stream = &deflater->stream;
    stream->next_in = (uint8_t *)bytes;
    stream->avail_in = (uint32_t)length;
    do {
        stream->next_out = deflater->piece;
        stream->avail_out = PIECE;
        if (isal_deflate(stream) != COMP_OK)
            abort();
        buffer_add(into, deflater->piece, PIECE - stream->avail_out);
    } while (stream->avail_in || !stream->avail_out);
}

struct packed *packed_create(void)
{
    struct packed *packed = NEW(struct packed);
    packed->holders = 1;
    packed->deflater = deflater_create();
    buffer_add(&packed->bytes, gzip_header, sizeof gzip_header);
    return packed;
}

void packed_add(struct packed *packed, const void *bytes, size_t length)
{
    packed->plain_length += length;
    packed->crc = crc32_gzip_refl(packed->crc, bytes, length);
    deflate_into(&packed->bytes, packed->deflater, bytes, length);
}

/* The flush ends on a byte, and leaves the stream open for an ending. */
struct packed *packed_seal(struct packed *packed)
{
    packed->deflater->stream.flush = FULL_FLUSH;
    deflate_into(&packed->bytes, packed->deflater, "", 0);
    free(packed->deflater);
    packed->deflater = NULL;
    return packed;
}

struct packed *packed_of(const void *bytes, size_t length)
{
    struct packed *packed = packed_create();
    packed_add(packed, bytes, length);
    return packed_seal(packed);
}

static ssize_t take_json(void *packed, const char *bytes, size_t length)
{
    packed_add(packed, bytes, length);
    return (ssize_t)length;
}

struct out *packed_open_json(struct packed *packed)
{
    packed->json = fopencookie(packed, "w", (cookie_io_functions_t){.write = take_json});
    if (!packed->json)
        abort();
    return out_open(packed->json, OUT_JSON);
}

struct packed *packed_close_json(struct packed *packed, struct out *out)
{
    out_close(out);
    fclose(packed->json);
    return packed_seal(packed);
}

struct packed *packed_hold(struct packed *packed)
{
    if (packed)
        packed->holders++;
    return packed;
}

void packed_release(struct packed *packed)
{
    if (!packed || --packed->holders)
        return;
    buffer_free(&packed->bytes);
    free(packed);
}

size_t packed_plain_length(const struct packed *packed)
{
    return packed->plain_length;
}

const struct buffer *packed_bytes(const struct packed *packed)
{
    return &packed->bytes;
}

void packed_add_ending(const struct packed *packed, const char *last_words, struct buffer *file)
{
    size_t length = strlen(last_words);
    struct deflater *deflater = deflater_create();
    deflater->stream.end_of_stream = 1;
    deflate_into(file, deflater, last_words, length);
    free(deflater);
    uint32_t trailer[] = {
        htole32(crc32_gzip_refl(packed->crc, (const uint8_t *)last_words, length)),
        htole32((uint32_t)(packed->plain_length + length))};
    buffer_add(file, trailer, sizeof trailer);
}

struct unpacker *unpacker_create(struct packed *packed)
{
    struct unpacker *unpacker = NEW(struct unpacker);
    unpacker->packed = packed_hold(packed);
    isal_inflate_init(&unpacker->state);
    unpacker->state.next_in = (uint8_t *)packed->bytes.bytes + sizeof gzip_header;
    unpacker->state.avail_in = (uint32_t)(packed->bytes.length - sizeof gzip_header);
    return unpacker;
}

size_t unpacker_read(struct unpacker *unpacker, void *bytes, size_t room)
{
    unpacker->state.next_out = bytes;
    unpacker->state.avail_out = (uint32_t)room;
    if (isal_inflate(&unpacker->state) != ISAL_DECOMP_OK)
        abort();
    return room - unpacker->state.avail_out;
}

void unpacker_destroy(struct unpacker *unpacker)
{
    packed_release(unpacker->packed);
    free(unpacker);
}
