#include "base/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"

static bool read_more(int fd, struct buffer *contents, bool *is_over, struct error *error)
{
    char chunk[1 << 16];
    ssize_t length = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
    if (length < 0)
        return FAIL(error, ERROR_INPUT, "%s", strerror(errno));
    if (memchr(chunk, '\0', (size_t)length))
        return FAIL(error, ERROR_INPUT, "holds zero bytes: it is binary or UTF-16, not UTF-8 text");
    buffer_add(contents, chunk, (size_t)length);
    if (contents->length > TEXT_FILE_MAX_BYTES)
        return FAIL(error, ERROR_INPUT, "larger than the limit of %d MiB",
                    TEXT_FILE_MAX_BYTES >> 20);
    *is_over = !length;
    return true;
}

static bool read_all(int fd, struct buffer *contents, struct error *error)
{
    for (bool is_over = false; !is_over;)
        if (!read_more(fd, contents, &is_over, error))
            return false;
    return true;
}

static char *skip_order_mark(char *text)
{
    return text + (strncmp(text, "\ufeff", 3) == 0 ? 3 : 0);
}

static void take_contents(struct text_file *file, const char *path, struct buffer contents)
{
    *file = (struct text_file){
        .path = path,
        .text = contents.bytes,
        .next = skip_order_mark(contents.bytes),
        .end = contents.bytes + contents.length,
    };
}

void text_file_from(struct text_file *file, const char *name, const char *text)
{
    struct buffer contents = {0};
    buffer_add_string(&contents, text);
    take_contents(file, name, contents);
}

bool text_file_open(struct text_file *file, const char *path, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return FAIL(error, ERROR_INPUT, "%s: %s", path, strerror(errno));
    struct buffer contents = {0};
    bool whole = read_all(fd, &contents, error);
    close(fd);
    if (!whole) {
        buffer_free(&contents);
        error_prefix(error, "%s", path);
        return false;
    }
    take_contents(file, path, contents);
    return true;
}

char *text_file_next_line(struct text_file *file)
{
    if (file->next >= file->end)
        return NULL;
    char *line = file->next;
    char *ending = line + strcspn(line, "\r\n");
    /* Terminal logs end a line with several returns before the one newline. */
    char *after_returns = ending + strspn(ending, "\r");
    file->next = (*after_returns == '\n' ? after_returns : ending) + 1;
    *ending = '\0';
    file->line++;
    return line;
}

/* ESC [ NUMBERS m sets a colour, and ESC [ K paints the rest of the line in it. 0 for neither. */
static size_t colour_length(const char *at)
{
    if (at[0] != '\033' || at[1] != '[')
        return 0;
    size_t last = 2 + strspn(at + 2, "0123456789;:");
    return at[last] == 'm' || at[last] == 'K' ? last + 1 : 0;
}

void text_drop_colours(char *text)
{
    char *kept = strchr(text, '\033');
    if (!kept)
        return;
    for (const char *at = kept; *at;) {
        size_t length = colour_length(at);
        if (length)
            at += length;
        else
            *kept++ = *at++;
    }
    *kept = '\0';
}

void text_file_drop_colours(struct text_file *file)
{
    text_drop_colours(file->next);
    file->end = file->next + strlen(file->next);
}

/* The end of the last line that more text cannot change. Only what follows `seen` is searched. */
static char *end_of_whole_lines(const struct buffer *text, size_t seen)
{
    for (size_t at = text->length; at > seen; at--) {
        char next = text->bytes[at];
        if (text->bytes[at - 1] == '\n' ||
            (text->bytes[at - 1] == '\r' && next && next != '\r' && next != '\n'))
            return text->bytes + at;
    }
    return text->bytes;
}

bool text_file_stream(const char *path,
                      bool (*take)(void *context, char *line, struct error *error), void *context,
                      struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return FAIL(error, ERROR_INPUT, "%s: %s", path, strerror(errno));
    struct buffer text = {0};
    struct text_file part = {.path = path};
    bool is_sound = true;
    for (bool is_over = false; is_sound && !is_over;) {
        size_t seen = text.length;
        if (!(is_sound = read_more(fd, &text, &is_over, error))) {
            error_prefix(error, "%s", path);
            break;
        }
        part.next = part.line ? text.bytes : skip_order_mark(text.bytes);
        part.end = is_over ? text.bytes + text.length : end_of_whole_lines(&text, seen);
        for (char *line; is_sound && (line = text_file_next_line(&part));)
            if (!(is_sound = take(context, line, error)))
                error_prefix(error, "%s:%u", path, part.line);
        text.length -= (size_t)(part.end - text.bytes);
        memmove(text.bytes, part.end, text.length);
    }
    close(fd);
    buffer_free(&text);
    return is_sound;
}

void text_file_close(struct text_file *file)
{
    free(file->text);
    *file = (struct text_file){0};
}
