#include "cli/sim_remote.h"

#include <unistd.h>

#include "base/alloc.h"
#include "cli/command.h"
#include "shim/call.h"

static int connect_to_simulation(struct error *error)
{
    int connection = shim_connect();
    if (connection >= 0)
        return connection;
    if (getenv(SHIM_FOLDER_VARIABLE))
        error_set(error, ERROR_UNREACHABLE, "the simulation cannot be reached: %s",
                  strerror(-connection));
    else
        error_set(error, ERROR_UNREACHABLE,
                  "this works only inside a simulation; start one with `ibweave sim FABRIC --sm`");
    return -1;
}

int sim_remote_fault(const char *const *words, unsigned count, bool json)
{
    struct shim_request request = {.call = SHIM_FAULT, .number = json ? OUT_JSON : OUT_TEXT};
    size_t length = 0;
    for (unsigned i = 0; i < count; i++) {
        size_t size = strlen(words[i]) + 1;
        if (size > sizeof request.text - length) {
            say("a fault takes at most %zu bytes", sizeof request.text);
            return ERROR_INPUT;
        }
        memcpy(request.text + length, words[i], size);
        length += size;
    }
    struct error error;
    int connection = connect_to_simulation(&error);
    if (connection < 0)
        return complain(&error);

    char *body = alloc_zeroed(SHIM_ANSWER_SIZE + 1, 1);
    struct shim_answer answer = {.body = body, .room = SHIM_ANSWER_SIZE};
    int result = shim_call(connection, &request, length, &answer);
    close(connection);
    if (result == 0) {
        struct out *out = report_open(json);
        fputs(body, stdout);
        result = report_close(out, 0);
    } else {
        say("%s", answer.length ? body : "the simulation has ended");
    }
    free(body);
    return result < 0 ? ERROR_UNREACHABLE : result;
}

int sim_remote_watch(const char *port, unsigned wishes, char name[WATCH_NAME_SIZE],
                     struct error *error)
{
    int connection = connect_to_simulation(error);
    if (connection < 0)
        return -1;
    struct shim_request request = {.call = SHIM_WATCH, .number = wishes};
    snprintf(request.text, sizeof request.text, "%s", port);
    struct shim_answer answer = {.body = name, .room = WATCH_NAME_SIZE - 1};
    int result = shim_call(connection, &request, strlen(request.text), &answer);
    name[answer.length] = '\0';
    if (result == 0)
        return connection;
    close(connection);
    error_set(error, result < 0 ? ERROR_UNREACHABLE : (enum error_kind)result, "%s",
              answer.length ? name : "the simulation has ended");
    return -1;
}
