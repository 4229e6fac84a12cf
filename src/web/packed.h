/* A document that is compressed as it is written, and then shared by all who are sent it. The
 * metrics of a large fabric take a twentieth of the memory that way. */
#pragma once

#include "base/buffer.h"
#include "base/out.h"

struct packed;

struct packed *packed_create(void);
void packed_add(struct packed *packed, const void *bytes, size_t length);
/* Nothing may be added after this. Any thread may then read, hold and release it. */
struct packed *packed_seal(struct packed *packed);
struct packed *packed_of(const void *bytes, size_t length);

/* Writes JSON into it, until packed_close_json seals and returns it. */
struct out *packed_open_json(struct packed *packed);
struct packed *packed_close_json(struct packed *packed, struct out *out);

struct packed *packed_hold(struct packed *packed);
void packed_release(struct packed *packed);

size_t packed_plain_length(const struct packed *packed);

/* A gzip file is these bytes and an ending, which can bring a few last words of its own. */
const struct buffer *packed_bytes(const struct packed *packed);
void packed_add_ending(const struct packed *packed, const char *last_words, struct buffer *file);

/* Gives the plain text back, piece by piece. It holds the document. */
struct unpacker;

struct unpacker *unpacker_create(struct packed *packed);
/* Less than `room` at the end. */
size_t unpacker_read(struct unpacker *unpacker, void *bytes, size_t room);
void unpacker_destroy(struct unpacker *unpacker);
