/* Reads and writes any attribute of the catalog, by name. */
#pragma once

#include "query/target.h"
#include "wire/catalog.h"
#include "wire/parse.h"

struct access {
    const struct class_info *info;
    const struct attribute *attribute;
    ARRAY(char *) assignments; /* FIELD=VALUE for the attribute itself; borrowed */
    uint8_t modifier[4];
    uint8_t modifier_given[4]; /* ones over the fields that the user has assigned */

    /* After access_aim. */
    struct query *query;
    struct target target;
    uint64_t key; /* of a class other than subnet management */
};

/* Needs no fabric. Free it either way. */
bool access_open(struct access *access, const char *attribute, struct error *error);
void access_free(struct access *access);

/* Takes FIELD=VALUE for the modifier, or else for the attribute. */
bool access_take(struct access *access, char *assignment, struct error *error);

/* Finds the target, whose port goes wherever the attribute selects one. `key` may be 0. */
bool access_aim(struct access *access, struct query *query, const char *target, uint64_t key,
                struct error *error);

/* One exchange. `data` holds the attribute to send, and then the one that came back. */
enum outcome access_call(struct access *access, unsigned method, uint8_t data[MAD_SIZE],
                         uint64_t components, struct error *error);

/* The assignments must be ones that select what to read. */
bool access_get(struct access *access, uint8_t data[MAD_SIZE], struct error *error);

/* The same without the assignments, but for the port that they may select. */
bool access_read(struct access *access, uint8_t data[MAD_SIZE], struct error *error);

/* In place of access_aim and access_get: the Get for a port of the query's scan, for the caller to
 * submit. NULL on failure. */
struct request *access_request(struct access *access, struct query *query, uint32_t port,
                               struct error *error);

static inline bool access_is(const struct access *access, const struct wire_layout *layout)
{
    return access->attribute->layout == layout;
}

/* As on the wire. */
static inline uint32_t access_modifier(const struct access *access)
{
    return (uint32_t)wire_get(access->modifier, 0, 32);
}
