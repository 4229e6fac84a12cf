/* The files of src/web/page, which the build puts into the program. */
#pragma once

#include <stddef.h>

struct page_file {
    const char *name;
    const unsigned char *bytes; /* followed by a zero */
    size_t length;
};

/* Ends with one that has no name. */
extern const struct page_file page_files[];

/* NULL if there is none. */
const struct page_file *page_file_named(const char *name);
const char *page_file_type(const struct page_file *file);
