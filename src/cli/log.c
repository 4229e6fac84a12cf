#include "cli/log.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/random.h"
#include "cli/command.h"

#define PERIOD (60 * SECOND)

/* In a period. */
enum { REPEATS_SHOWN = 3, MOST_DIFFERENT_LINES = 10000 };

bool log_open(struct log *log, const char *path, struct error *error)
{
    /* These two names are OpenSM's. */
    bool is_stream = strcmp(path, "stdout") == 0 || strcmp(path, "stderr") == 0;
    FILE *file = is_stream ? fdopen(dup(path[3] == 'o' ? STDOUT_FILENO : STDERR_FILENO), "w")
                           : fopen(path, "ae");
    if (!file)
        return FAIL(error, ERROR_INPUT, "%s: %s", path, strerror(errno));
    if (log->file)
        fclose(log->file);
    setlinebuf(file);
    log->file = file;
    return true;
}

void log_close(struct log *log)
{
    log_run(log, NEVER);
    if (log->file)
        fclose(log->file);
}

static void write_stamped(const struct log *log, const char *text)
{
    char stamp[32];
    time_t now = time(NULL);
    struct tm parts;
    strftime(stamp, sizeof stamp, "%FT%T%z", localtime_r(&now, &parts));
    if (!log->file) {
        say("%s %s", stamp, text);
        return;
    }
    struct buffer line = {0};
    buffer_add_harmless(&line, text, strlen(text));
    fprintf(log->file, "%s %s\n", stamp, buffer_string(&line));
    buffer_free(&line);
}

void log_line(void *context, const char *text)
{
    struct log *log = context;
    uint64_t key = hash_text(text, strlen(text));
    uint32_t index = guid_map_get(&log->by_text, key);
    if (!log->recent.count)
        log->period_end = clock_now() + PERIOD;
    if (index == NONE && log->recent.count == MOST_DIFFERENT_LINES) {
        log->left_out++;
        return;
    }
    if (index == NONE) {
        guid_map_put(&log->by_text, key, index = log->recent.count);
        ARRAY_PUSH(log->recent, (struct log_entry){.text = alloc_printf("%s", text)});
    }
    if (++log->recent.at[index].count <= REPEATS_SHOWN)
        write_stamped(log, text);
}

static void write_count(const struct log *log, uint64_t count, const char *text)
{
    char *line = alloc_printf("%" PRIu64 " more times within a minute: %s", count, text);
    write_stamped(log, line);
    free(line);
}

uint64_t log_run(struct log *log, uint64_t now)
{
    if (!log->recent.count)
        return NEVER;
    if (now < log->period_end)
        return log->period_end;
    FOR_EACH (entry, log->recent) {
        if (entry->count > REPEATS_SHOWN)
            write_count(log, entry->count - REPEATS_SHOWN, entry->text);
        free(entry->text);
    }
    if (log->left_out)
        write_count(log, log->left_out, "other events, too many to log");
    ARRAY_FREE(log->recent);
    guid_map_free(&log->by_text);
    log->left_out = 0;
    return NEVER;
}
