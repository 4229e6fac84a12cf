#include "web/page.h"

#include <string.h>

const struct page_file *page_file_named(const char *name)
{
    for (const struct page_file *file = page_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}

const char *page_file_type(const struct page_file *file)
{
    const char *ending = strrchr(file->name, '.');
    return strcmp(ending, ".js") == 0    ? "text/javascript; charset=utf-8"
           : strcmp(ending, ".css") == 0 ? "text/css; charset=utf-8"
                                         : "text/html; charset=utf-8";
}
