#include "support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char scratch_folder[] = "/tmp/ibweave-test-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *where)
{
    (void)status, (void)type, (void)where;
    return remove(path);
}

static void remove_scratch_folder(void)
{
    nftw(scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

struct path scratch_path(const char *name)
{
    static bool made;
    if (!made) {
        assert_non_null(mkdtemp(scratch_folder));
        atexit(remove_scratch_folder);
        made = true;
    }
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s", scratch_folder, name);
    return path;
}

void scratch_remove(const char *name)
{
    nftw(scratch_path(name).text, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

struct path scratch_file(const char *name, const char *contents)
{
    struct path path = scratch_path(name);
    FILE *file = fopen(path.text, "w");
    assert_non_null(file);
    fputs(contents, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

struct path shared_path(const char *name)
{
    if (access(SHARED_FOLDER, R_OK) != 0)
        skip();
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s", SHARED_FOLDER, name);
    return path;
}
