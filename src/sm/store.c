#include "sm/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file_replace.h"

static bool lock_folder(struct store *store, struct error *error)
{
    if (!folder_create(store->folder, error))
        return false;
    store->lock = open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->lock < 0 || access(store->folder, W_OK) != 0)
        return FAIL(error, ERROR_INPUT, "%s: %s", store->folder, strerror(errno));
    if (flock(store->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    return FAIL(error, ERROR_INPUT, "%s: %s", store->folder,
                errno == EWOULDBLOCK ? "another manager is using it" : strerror(errno));
}

bool store_open(struct store *store, const char *folder, bool for_writing, struct error *error)
{
    *store = (struct store){.folder = alloc_printf("%s", folder), .lock = -1};
    if (!for_writing || lock_folder(store, error))
        return true;
    error_prefix(error, "the state folder");
    store_close(store);
    return false;
}

void store_close(struct store *store)
{
    if (store->folder && store->lock >= 0)
        close(store->lock);
    free(store->folder);
    store->folder = NULL;
}

char *store_find(const struct store *store, const char *name)
{
    char *path = alloc_printf("%s/%s", store->folder, name);
    if (access(path, F_OK) == 0 || errno != ENOENT)
        return path;
    free(path);
    return NULL;
}
