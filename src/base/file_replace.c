#include "base/file_replace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

static bool write_durably(int folder, const char *name, const struct buffer *contents)
{
    int fd = openat(folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    ssize_t written = 0;
    for (size_t at = 0; at < contents->length && written >= 0; at += (size_t)written)
        written = TEMP_FAILURE_RETRY(write(fd, contents->bytes + at, contents->length - at));
    bool durable = written >= 0 && fsync(fd) == 0;
    int cause = errno;
    close(fd);
    errno = cause;
    return durable;
}

bool file_replace(const char *folder, const char *name, const struct buffer *contents,
                  struct error *error)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return FAIL(error, ERROR_FAULT, "%s: %s", folder, strerror(errno));
    char *draft = alloc_printf("%s.new", name);
    bool replaced =
        write_durably(fd, draft, contents) && renameat(fd, draft, fd, name) == 0 && fsync(fd) == 0;
    if (!replaced) {
        error_set(error, ERROR_FAULT, "writing %s/%s: %s", folder, name, strerror(errno));
        unlinkat(fd, draft, 0);
    }
    free(draft);
    close(fd);
    return replaced;
}

bool folder_create(const char *path, struct error *error)
{
    char *partial = alloc_printf("%s/", path);
    bool made = true;
    for (char *slash = strchr(partial + 1, '/'); made && slash; slash = strchr(slash + 1, '/')) {
        bool is_last = slash[strspn(slash, "/")] == '\0';
        *slash = '\0';
        made = mkdir(partial, is_last ? 0700 : 0755) == 0 || errno == EEXIST;
        if (!made)
            error_set(error, ERROR_INPUT, "creating %s: %s", partial, strerror(errno));
        *slash = '/';
    }
    free(partial);
    return made;
}
