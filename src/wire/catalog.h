/* Every management class, and every attribute by class, ID and name. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "wire/mad.h"

struct attribute {
    uint16_t id;
    const struct wire_layout *layout;   /* its name is the attribute's */
    const char *alias;                  /* a shorter name, or NULL */
    const struct wire_layout *modifier; /* NULL if that is always 0 */
};

struct class_info {
    uint8_t id; /* the first of a range; both kinds of SMP have the attributes of CLASS_SMP_LID */
    uint8_t last_id;
    uint8_t version;
    bool has_rmpp;
    const struct wire_layout *header; /* of the whole datagram */
    const struct attribute *attributes;
    size_t attribute_count;
};

extern const struct class_info catalog_classes[];
extern const size_t catalog_class_count;

#define FOR_EACH_CLASS(info)                              \
    for (const struct class_info *info = catalog_classes; \
         info < catalog_classes + catalog_class_count; info++)
#define FOR_EACH_ATTRIBUTE(each, info)                      \
    for (const struct attribute *each = (info)->attributes; \
         each < (info)->attributes + (info)->attribute_count; each++)

/* Never NULL: a class that is not known has a plain header. */
const struct class_info *catalog_class(unsigned mgmt_class);

/* NULL if it is not known. */
const struct attribute *catalog_attribute(unsigned mgmt_class, unsigned id);

/* The byte of a datagram at which its attribute starts. `attribute` may be NULL. */
unsigned catalog_data_offset(const struct class_info *info, const struct attribute *attribute);

/* By name or alias, with "CLASS." in front where several classes have it: perf.ClassPortInfo.
 * Among those, `preferred_class` wins. */
const struct attribute *catalog_named(const char *name, unsigned preferred_class,
                                      const struct class_info **info, struct error *error);
