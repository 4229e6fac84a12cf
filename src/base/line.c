#include "base/line.h"

#include <inttypes.h>
#include <string.h>

#include "base/number.h"

#define BLANKS " \t\f\v"
#define NO_BREAK_SPACE "\u00a0" /* comes with text pasted from a web page */

char *line_trim(char *text)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length && strchr(BLANKS, text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

char *line_unquoted(char *text)
{
    size_t length = strlen(text);
    if (length < 2 || (*text != '"' && *text != '\'') || text[length - 1] != *text)
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

char *line_next(struct text_file *file)
{
    for (char *line; (line = text_file_next_line(file));) {
        line[strcspn(line, "#")] = '\0';
        for (char *space = line; (space = strstr(space, NO_BREAK_SPACE));)
            memset(space, ' ', strlen(NO_BREAK_SPACE));
        line = line_trim(line);
        if (*line)
            return line;
    }
    return NULL;
}

bool line_read_file(const char *path, bool may_be_empty,
                    bool (*take)(void *context, char *line, struct error *error), void *context,
                    struct error *error)
{
    struct text_file file;
    if (!text_file_open(&file, path, error))
        return false;
    char *line = line_next(&file);
    bool whole = line || may_be_empty ||
                 FAIL(error, ERROR_INPUT, "%s: it is empty, or holds only comments", path);
    for (; whole && line; line = line_next(&file)) {
        whole = take(context, line, error);
        if (!whole)
            error_prefix(error, "%s:%u", path, file.line);
    }
    text_file_close(&file);
    return whole;
}

char *line_cut(char **rest, const char *separators)
{
    char *piece = strsep(rest, separators);
    return piece ? line_trim(piece) : NULL;
}

char *line_word(char **rest, const char *separators)
{
    char *word = line_cut(rest, separators);
    while (word && !*word)
        word = line_cut(rest, separators);
    return word;
}

static bool parse_plainly(const char *word, uint64_t *number)
{
    return number_parse(word, number) &&
           !(word[0] == '0' && isdigit((unsigned char)word[1]) && *number >= 8);
}

bool word_number(const char *word, uint64_t least, uint64_t most, uint64_t *number,
                 struct error *error)
{
    if (!parse_plainly(word, number))
        return FAIL(error, ERROR_INPUT,
                    "\"%.40s\" is not a number: write it in hex after 0x, or in decimal without "
                    "leading zeros",
                    word);
    if (*number >= least && *number <= most)
        return true;
    return FAIL(error, ERROR_INPUT, "%.40s is not from %" PRIu64 " to %" PRIu64, word, least, most);
}

bool word_key(const char *word, uint64_t *key, struct error *error)
{
    return parse_plainly(word, key) ||
           FAIL(error, ERROR_INPUT, "the key is not a number: write 0x and up to 16 hex digits");
}

bool word_guid(const char *word, uint64_t *guid, struct error *error)
{
    if (parse_plainly(word, guid) && *guid)
        return true;
    return FAIL(error, ERROR_INPUT, "\"%.40s\" is not a GUID: write 0x and its 16 hex digits",
                word);
}
