#include "web/packed.h"

#include <stdatomic.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/alloc.h"

/* What repeats in these documents is a line or two back, and a small window is quick to slide. */
enum { WINDOW_BITS = 13, MEMORY_LEVEL = 5, AS_GZIP = 16, PIECE = 1 << 14 };

struct packed {
    z_stream stream;
    struct buffer bytes;
    FILE *json;
    atomic_uint holders;
};

struct unpacker {
    z_stream stream;
    struct packed *packed;
};

static void need_memory(int status)
{
    if (status != Z_OK)
        abort();
}

struct packed *packed_create(void)
{
    struct packed *packed = NEW(struct packed);
    packed->holders = 1;
    need_memory(deflateInit2(&packed->stream, Z_BEST_SPEED, Z_DEFLATED, WINDOW_BITS + AS_GZIP,
                             MEMORY_LEVEL, Z_DEFAULT_STRATEGY));
    return packed;
}

static void compress_into(struct buffer *into, z_stream *stream, const void *bytes, size_t length,
                          int flush)
{
    Bytef piece[PIECE];
    stream->next_in = bytes;
    stream->avail_in = (uInt)length;
    do {
        stream->next_out = piece;
        stream->avail_out = sizeof piece;
        deflate(stream, flush);
        buffer_add(into, piece, sizeof piece - stream->avail_out);
    } while (!stream->avail_out);
}

void packed_add(struct packed *packed, const void *bytes, size_t length)
{
    compress_into(&packed->bytes, &packed->stream, bytes, length, Z_NO_FLUSH);
}

struct packed *packed_seal(struct packed *packed)
{
    compress_into(&packed->bytes, &packed->stream, NULL, 0, Z_SYNC_FLUSH);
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
    deflateEnd(&packed->stream);
    buffer_free(&packed->bytes);
    free(packed);
}

size_t packed_plain_length(const struct packed *packed)
{
    return packed->stream.total_in;
}

const struct buffer *packed_bytes(const struct packed *packed)
{
    return &packed->bytes;
}

void packed_add_ending(struct packed *packed, const char *last_words, struct buffer *file)
{
    z_stream copy;
    need_memory(deflateCopy(&copy, &packed->stream));
    compress_into(file, &copy, last_words, strlen(last_words), Z_FINISH);
    deflateEnd(&copy);
}

struct unpacker *unpacker_create(struct packed *packed)
{
    struct unpacker *unpacker = NEW(struct unpacker);
    unpacker->packed = packed_hold(packed);
    unpacker->stream.next_in = (const Bytef *)packed->bytes.bytes;
    unpacker->stream.avail_in = (uInt)packed->bytes.length;
    need_memory(inflateInit2(&unpacker->stream, WINDOW_BITS + AS_GZIP));
    inflateValidate(&unpacker->stream, 0);
    return unpacker;
}

size_t unpacker_read(struct unpacker *unpacker, void *bytes, size_t room)
{
    unpacker->stream.next_out = bytes;
    unpacker->stream.avail_out = (uInt)room;
    inflate(&unpacker->stream, Z_SYNC_FLUSH);
    return room - unpacker->stream.avail_out;
}

void unpacker_destroy(struct unpacker *unpacker)
{
    inflateEnd(&unpacker->stream);
    packed_release(unpacker->packed);
    free(unpacker);
}
