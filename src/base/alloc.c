#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static void *or_abort(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

void *alloc_zeroed(size_t count, size_t size)
{
    return or_abort(calloc(count ? count : 1, size));
}

void *alloc_pages(size_t size)
{
    size = size ? size : 1;
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        abort();
    madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

void free_pages(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size ? size : 1);
}

void *alloc_resize(void *items, size_t count, size_t size)
{
    return or_abort(reallocarray(items, count ? count : 1, size));
}

void *alloc_copy(const void *bytes, size_t size)
{
    void *copy = or_abort(malloc(size ? size : 1));
    return size ? memcpy(copy, bytes, size) : copy;
}

char *alloc_printf(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return or_abort(length < 0 ? NULL : text);
}

void *array_grow(void *items, uint32_t *room, uint32_t needed, size_t size)
{
    uint32_t doubled = *room ? 2 * *room : 8;
    *room = needed > doubled ? needed : doubled;
    return alloc_resize(items, *room, size);
}
