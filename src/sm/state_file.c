#include "sm/state_file.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"

bool state_next_words(struct text_file *file, struct state_words *words)
{
    words->count = 0;
    for (char *line; !words->count && (line = text_file_next_line(file));) {
        line[strcspn(line, "#")] = '\0';
        char *rest = NULL;
        for (char *word; words->count < STATE_MAX_WORDS && (word = strtok_r(line, " \t,;", &rest));
             line = NULL)
            words->at[words->count++] = word;
    }
    return words->count > 0;
}

bool state_is_setting(const struct state_words *words, const char *name, uint64_t *value)
{
    return words->count == 2 && strcmp(words->at[0], name) == 0 &&
           number_parse(words->at[1], value);
}

bool state_file_read(struct text_file *file, const char *kind, unsigned version,
                     state_line_reader *read_line, void *context, struct error *error)
{
    char title[32];
    snprintf(title, sizeof title, "ibweave-%s", kind);
    struct state_words words;
    uint64_t number;
    if (!state_next_words(file, &words) || !state_is_setting(&words, title, &number))
        return FAIL_AT_LINE(file, error, "damaged: it does not start with \"%s VERSION\"", title);
    if (number != version)
        return FAIL_AT_LINE(
            file, error, "format %" PRIu64 " is not known to this ibweave, which reads format %u",
            number, version);
    for (uint64_t lines = 0; state_next_words(file, &words); lines++) {
        if (state_is_setting(&words, "end", &number))
            return (number == lines && !state_next_words(file, &words)) ||
                   FAIL_AT_LINE(file, error,
                                "damaged: the \"end\" line does not count the lines before it");
        if (!read_line(context, file, &words, error))
            return false;
    }
    return FAIL_AT_LINE(file, error, "damaged: cut off before its \"end\" line");
}

void state_file_begin(struct buffer *text, const char *kind, unsigned version)
{
    buffer_printf(text, "ibweave-%s %u\n", kind, version);
}

void state_file_end(struct buffer *text)
{
    size_t lines = 0;
    for (size_t at = 0; at < text->length; at++)
        lines += text->bytes[at] == '\n';
    buffer_printf(text, "end %zu\n", lines - 1);
}
