#include <errno.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "base/buffer.h"
#include "cli/command.h"

#define ERASE_LINE "\r\033[K"

static atomic_bool progress_shown; /* a capture's thread may speak too */

static void write_line(const char *before, const char *after, const char *format, va_list arguments)
{
    struct buffer text = {0};
    struct buffer line = {0};
    buffer_vprintf(&text, format, arguments);
    buffer_add_string(&line, before);
    buffer_add_harmless(&line, text.bytes, text.length);
    buffer_add_string(&line, after);
    fputs(line.bytes, stderr);
    buffer_free(&text);
    buffer_free(&line);
}

void say(const char *format, ...)
{
    progress_end();
    va_list arguments;
    va_start(arguments, format);
    write_line("ibweave: ", "\n", format, arguments);
    va_end(arguments);
}

int complain(const struct error *error)
{
    if (error->text[0])
        say("%s", error->text);
    return (int)error->kind;
}

void progress(const char *format, ...)
{
    if (!isatty(STDERR_FILENO))
        return;
    va_list arguments;
    va_start(arguments, format);
    write_line(ERASE_LINE, "", format, arguments);
    va_end(arguments);
    progress_shown = true;
}

void progress_end(void)
{
    if (progress_shown)
        fputs(ERASE_LINE, stderr);
    progress_shown = false;
}

struct out *report_open(bool json)
{
    progress_end();
    return out_open(stdout, json ? OUT_JSON : OUT_TEXT);
}

void out_time(struct out *out, const char *key)
{
    struct tm parts;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%FT%T%z", localtime_r(&(time_t){time(NULL)}, &parts));
    out_string(out, key, stamp);
}

int report_close(struct out *out, int status)
{
    if (out_close(out))
        return status;
    say("writing to standard output: %s", strerror(errno));
    return status ? status : ERROR_FAULT;
}
