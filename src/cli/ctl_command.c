#include <errno.h>
#include <glob.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/control_socket.h"

enum { STATUS_SECONDS = 5 };

static int connect_to(const char *folder, struct error *error)
{
    int channel = control_connect(folder);
    if (channel < 0)
        error_set(error, ERROR_UNREACHABLE, "%s: %s", folder,
                  errno == ENOENT || errno == ECONNREFUSED
                      ? "no manager is running on this state folder"
                      : strerror(errno));
    return channel;
}

/* Only a manager that is the only one on this host goes without saying. */
static int connect_to_only_one(struct error *error)
{
    char *pattern = alloc_printf("%s/*/", state_root());
    struct buffer running = {0};
    unsigned count = 0;
    int chosen = -1;
    glob_t folders = {0};
    glob(pattern, 0, NULL, &folders);
    error_set(error, ERROR_UNREACHABLE,
              "no manager is running on a state folder in %s; --state DIR names another",
              state_root());
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        int channel = control_connect(folders.gl_pathv[i]);
        if (channel < 0 && errno == EACCES)
            error_set(error, ERROR_UNREACHABLE, "%s: only the manager's own user may use it",
                      folders.gl_pathv[i]);
        if (channel < 0)
            continue;
        buffer_printf(&running, " %s", folders.gl_pathv[i]);
        if (count++)
            close(channel);
        else
            chosen = channel;
    }
    if (count > 1) {
        error_set(error, ERROR_INPUT, "several managers are running; give one with --state:%s",
                  running.bytes);
        close(chosen);
    }
    buffer_free(&running);
    globfree(&folders);
    free(pattern);
    return count == 1 ? chosen : -1;
}

static bool check_words(struct operands words, bool dry_run, struct error *error)
{
    enum control_verb verb = 0;
    while (verb < CONTROL_VERBS && strcmp(words.at[0], control_verbs[verb]) != 0)
        verb++;
    if (verb == CONTROL_VERBS || (words.count == 2) != (verb >= CONTROL_DRAIN))
        return FAIL(error, ERROR_INPUT, "usage: ibweave ctl %s", command_ctl.arguments);
    if (dry_run && verb != CONTROL_REBALANCE)
        return FAIL(
            error, ERROR_INPUT,
            "only rebalance has --dry-run; `ibweave route --without WHAT` rehearses a drain");
    const char *what = words.at[words.count - 1];
    return (strlen(what) < CONTROL_LONGEST_REQUEST / 2 && !strchr(what, '\n')) ||
           FAIL(error, ERROR_INPUT, "no node has such a name");
}

static int show_reply(int channel)
{
    struct buffer reply = {0};
    char bytes[4096];
    for (ssize_t length; (length = read(channel, bytes, sizeof bytes)) > 0;)
        buffer_add(&reply, bytes, (size_t)length);
    close(channel);
    const char *text = buffer_string(&reply);
    const char *end = strchr(text, '\n');
    int status = end ? text[0] - '0' : ERROR_UNREACHABLE;
    if (!end)
        say("the manager did not answer: it has ended, or is stopped");
    else if (status)
        say("%.*s", (int)(end - text - 1), text + 1);
    else
        fputs(end + 1, stdout);
    buffer_free(&reply);
    return status;
}

static int run(int argc, char **argv)
{
    const char *folder = NULL;
    bool json = false;
    bool dry_run = false;
    const struct flag flags[] = {
        FLAG_STRING("state", 0, "DIR",
                    "the manager's state folder, if several are running or it has its own",
                    &folder),
        FLAG_SWITCH("dry-run", 0, "with rebalance: only tell what it would gain", &dry_run),
        FLAG_JSON(&json),
        FLAGS_END,
    };
    struct operands words = command_parse(&command_ctl, flags, argc, argv, 1, 2);
    struct error error;
    if (!check_words(words, dry_run, &error))
        return complain(&error);
    int channel = folder ? connect_to(folder, &error) : connect_to_only_one(&error);
    if (channel < 0)
        return complain(&error);
    /* The orders take as long as the fabric does. */
    if (strcmp(words.at[0], control_verbs[CONTROL_STATUS]) == 0)
        setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = STATUS_SECONDS},
                   sizeof(struct timeval));
    char *request = alloc_printf("%s\t%s\t%s\t%s\n", words.at[0], json ? "json" : "text",
                                 dry_run ? "dry" : "wet", words.count > 1 ? words.at[1] : "");
    send(channel, request, strlen(request), MSG_NOSIGNAL);
    free(request);
    return show_reply(channel);
}

const struct command command_ctl = {
    .name = "ctl",
    .arguments = "[FLAG]... status | reload | sweep | rebalance | drain WHAT | undrain WHAT",
    .summary = "Ask the running manager how it is, or give it an order",
    .details =
        "  status      who is master and why, faults, held and drained links, the SA's load\n"
        "  reload      read the files again; if one is faulty, nothing changes\n"
        "  sweep       read the whole fabric again, and mend what differs\n"
        "  rebalance   move safely to a fresh plan\n"
        "  drain       take the routes off a switch, or off a link given as SWITCH:PORT\n"
        "  undrain     use it again\n\n"
        "Each returns when it is done: a drain, when it is safe to pull the cable.",
    .example = "ibweave ctl drain leaf03:8",
    .run = run,
};
