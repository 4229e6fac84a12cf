#include "cli/sim_sandbox.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file_replace.h"
#include "cli/command.h"
#include "shim/protocol.h"

#define LIBRARY "libibumad.so.3"

enum { LONGEST_TEMPORARY_FOLDER = 40, CANNOT_RUN = 126, NOT_FOUND = 127 };

/* Beside the program in a build tree, and beside its bin/ once it is installed. */
static char *find_library_folder(const char *program, struct error *error)
{
    static const char *const places[] = {"lib/ibweave", "../lib/ibweave"};
    int length = (int)(strrchr(program, '/') - program);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *path = alloc_printf("%.*s/%s/" LIBRARY, length, program, places[i]);
        char *folder = realpath(path, NULL);
        free(path);
        if (folder) {
            *strrchr(folder, '/') = '\0';
            return folder;
        }
    }
    error_set(error, ERROR_UNREACHABLE, "%.*s/%s/" LIBRARY " is missing; it comes with ibweave",
              length, program, places[1]);
    return NULL;
}

static void prepend(const char *variable, const char *item)
{
    const char *rest = getenv(variable);
    char *value = rest && *rest ? alloc_printf("%s:%s", item, rest) : alloc_printf("%s", item);
    setenv(variable, value, 1);
    free(value);
}

/* The paths are the library's own, so a program that starts after the simulation has ended still
 * gets errors from it, and not the real adapter. */
static bool use_library(const char *program, struct error *error)
{
    char *folder = find_library_folder(program, error);
    if (!folder)
        return false;
    bool is_usable = !strpbrk(folder, ":;$");
    if (is_usable) {
        prepend("LD_LIBRARY_PATH", folder);
        /* An RPATH outranks that. LD_PRELOAD cannot hold a space, but can search by a name that no
         * RPATH has. */
        char *path = alloc_printf("%s/" LIBRARY, folder);
        prepend("LD_PRELOAD", strchr(folder, ' ') ? "libibweave-umad.so" : path);
        prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
        free(path);
    } else {
        error_set(error, ERROR_UNREACHABLE, "%s: the loader takes no path with any of : ; $",
                  folder);
    }
    free(folder);
    return is_usable;
}

static bool make_private(const char *variable, const char *folder, const char *name,
                         struct error *error)
{
    char *path = alloc_printf("%s/%s", folder, name);
    bool made = folder_create(path, error);
    setenv(variable, path, 1);
    free(path);
    return made;
}

/* Inside, `ibweave` is this very program, wherever it was built or installed. */
static bool put_on_path(const struct sandbox *sandbox, struct error *error)
{
    char *folder = alloc_printf("%s/bin", sandbox->folder);
    char *link = alloc_printf("%s/ibweave", folder);
    bool made = folder_create(folder, error) &&
                (symlink(sandbox->program, link) == 0 ||
                 FAIL(error, ERROR_UNREACHABLE, "%s: %s", link, strerror(errno)));
    if (getenv("PATH"))
        prepend("PATH", folder);
    free(link);
    free(folder);
    return made;
}

/* Sockets go in it, and their paths must be short. */
static char *make_folder(struct error *error)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || parent[0] != '/' || strlen(parent) > LONGEST_TEMPORARY_FOLDER)
        parent = "/tmp";
    char *folder = alloc_printf("%s/ibweave-XXXXXX", parent);
    if (mkdtemp(folder))
        return folder;
    error_set(error, ERROR_UNREACHABLE, "making a folder in %s: %s", parent, strerror(errno));
    free(folder);
    return NULL;
}

bool sandbox_create(struct sandbox *sandbox, struct error *error)
{
    *sandbox = (struct sandbox){.program = realpath("/proc/self/exe", NULL)};
    if (!sandbox->program)
        return FAIL(error, ERROR_UNREACHABLE, "/proc/self/exe: %s", strerror(errno));
    if (!use_library(sandbox->program, error) || !(sandbox->folder = make_folder(error)) ||
        !put_on_path(sandbox, error) ||
        !make_private("IBWEAVE_STATE_ROOT", sandbox->folder, "state", error) ||
        !make_private("OSM_CACHE_DIR", sandbox->folder, "opensm", error) ||
        !make_private("OSM_TMP_DIR", sandbox->folder, "opensm", error)) {
        sandbox_destroy(sandbox);
        return false;
    }
    setenv(SHIM_FOLDER_VARIABLE, sandbox->folder, 1);

    getrlimit(RLIMIT_NOFILE, &sandbox->inherited);
    struct rlimit most = {sandbox->inherited.rlim_max, sandbox->inherited.rlim_max};
    sandbox->descriptors =
        setrlimit(RLIMIT_NOFILE, &most) ? sandbox->inherited.rlim_cur : most.rlim_cur;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void sandbox_destroy(struct sandbox *sandbox)
{
    enum { OPEN_FOLDERS = 16 };
    if (sandbox->folder)
        nftw(sandbox->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    free(sandbox->folder);
    free(sandbox->program);
}

static _Noreturn void become(const struct sandbox *sandbox, char *const *words)
{
    setrlimit(RLIMIT_NOFILE, &sandbox->inherited);
    execvp(words[0], words);
    int cause = errno;
    say("%s: %s", words[0], strerror(cause));
    _exit(cause == ENOENT ? NOT_FOUND : CANNOT_RUN);
}

pid_t sandbox_run(const struct sandbox *sandbox, char *const *words)
{
    pid_t child = fork();
    if (child == 0)
        become(sandbox, words);
    return child;
}

pid_t sandbox_run_helper(const struct sandbox *sandbox, char *const *words, int output, int log)
{
    pid_t child = fork();
    if (child != 0)
        return child;
    setsid();
    unsetenv(SHIM_HOST_VARIABLE);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    become(sandbox, words);
}

/* The line is "id (name) state parent ...", and the name may hold anything. */
static pid_t parent_of(pid_t process)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/stat", process);
    int fd = open(line, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t length = read(fd, line, sizeof line - 1);
    close(fd);
    line[length > 0 ? length : 0] = '\0';
    const char *after = strrchr(line, ')');
    return after && strlen(after) > 4 ? (pid_t)strtol(after + 4, NULL, 10) : 0;
}

void sandbox_signal_children(int signal)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return;
    pid_t self = getpid();
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0 && parent_of(process) == self)
            kill(process, signal);
    }
    closedir(processes);
}
