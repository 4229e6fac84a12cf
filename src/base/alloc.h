/* Memory and growable arrays.
 *
 * Every size is bounded by a stated limit before it gets here, so running out of memory is not an
 * error that callers handle: these functions abort instead of returning NULL. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

/* Zeroed room for `count` items. Release with free(). */
__attribute__((returns_nonnull, malloc)) void *alloc_zeroed(size_t count, size_t size);

/* The same for large tables: aligned to a cache line, on huge pages where the system has them,
 * and costing nothing until touched. Release with free_pages(). */
__attribute__((returns_nonnull, malloc)) void *alloc_pages(size_t size);
void free_pages(void *pages, size_t size);

__attribute__((returns_nonnull)) void *alloc_resize(void *items, size_t count, size_t size);
__attribute__((returns_nonnull, malloc)) void *alloc_copy(const void *bytes, size_t size);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *alloc_printf(const char *format, ...);

#define NEW(type) ((type *)alloc_zeroed(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)alloc_zeroed(count, sizeof(type)))

/* A growable array; all zeros is an empty one. Growing it moves the items. */
#define ARRAY(type)     \
    struct {            \
        type *at;       \
        uint32_t count; \
        uint32_t room;  \
    }

__attribute__((returns_nonnull)) void *array_grow(void *items, uint32_t *room, uint32_t needed,
                                                  size_t size);

#define ARRAY_RESERVE(array, needed) \
    ((array).at = (needed) <= (array).room ? (array).at : ARRAY_GROWN(array, needed))
#define ARRAY_GROWN(array, needed) array_grow((array).at, &(array).room, needed, sizeof *(array).at)

#define ARRAY_PUSH(array, ...)                                                                 \
    ((void)ARRAY_RESERVE(array, (array).count + 1), (array).at[(array).count] = (__VA_ARGS__), \
     (void)(array).count++)

#define ARRAY_FREE(array) (free((array).at), (array).at = NULL, (array).count = (array).room = 0)

/* `item` points at each item in turn. The array must not grow meanwhile. */
#define FOR_EACH(item, array)                                                                   \
    for (__typeof__(*(array).at) *item = (array).at; item && item < (array).at + (array).count; \
         item++)
