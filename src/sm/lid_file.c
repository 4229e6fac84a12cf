#include "sm/lid_file.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text_file.h"

enum { FORMAT_VERSION = 1, MAX_WORDS = 4 };

struct words {
    const char *at[MAX_WORDS];
    unsigned count;
};

/* The next line that holds more than a comment. False at the end of the file. */
static bool next_words(struct text_file *file, struct words *words)
{
    words->count = 0;
    for (char *line; !words->count && (line = text_file_next_line(file));) {
        line[strcspn(line, "#")] = '\0';
        char *rest = NULL;
        for (char *word; words->count < MAX_WORDS && (word = strtok_r(line, " \t,;", &rest));
             line = NULL)
            words->at[words->count++] = word;
    }
    return words->count > 0;
}

static bool is_setting(const struct words *words, const char *name, uint64_t *value)
{
    return words->count == 2 && strcmp(words->at[0], name) == 0 &&
           number_parse(words->at[1], value);
}

/* Both formats give a port as its GUID, first LID and last LID. */
static bool add_port(struct lid_book *book, const struct text_file *file, const struct words *words,
                     struct error *error)
{
    uint64_t guid;
    uint64_t first;
    uint64_t last;
    if (words->count != 3 || !number_parse(words->at[0], &guid) || !guid ||
        !number_parse(words->at[1], &first) || !number_parse(words->at[2], &last))
        return FAIL_AT_LINE(file, error, "expected a port GUID, its first LID and its last LID");
    uint8_t lmc = 0;
    while (lmc < LMC_MAX && first + (1U << lmc) - 1 < last)
        lmc++;
    if (first == 0 || last > LID_MAX_UNICAST || first + (1U << lmc) - 1 != last)
        return FAIL_AT_LINE(file, error, "LIDs %s to %s are not a range that a port can have",
                            words->at[1], words->at[2]);
    const struct lid_entry *earlier = lid_book_find(book, guid);
    if (earlier && earlier->lid != first)
        return FAIL_AT_LINE(file, error, "port %s is listed twice, with different LIDs",
                            words->at[0]);
    lid_book_put(book, (struct lid_entry){guid, (uint16_t)first, lmc});
    return true;
}

static bool read_own(struct lid_book *book, struct text_file *file, struct error *error)
{
    struct words words;
    uint64_t number;
    if (!next_words(file, &words) || !is_setting(&words, "ibweave-lids", &number))
        return FAIL_AT_LINE(file, error,
                            "damaged: it does not start with \"ibweave-lids VERSION\"");
    if (number != FORMAT_VERSION)
        return FAIL_AT_LINE(
            file, error, "format %" PRIu64 " is not known to this ibweave, which reads format %d",
            number, FORMAT_VERSION);
    while (next_words(file, &words)) {
        if (is_setting(&words, "end", &number)) {
            if (number != book->entries.count || next_words(file, &words))
                return FAIL_AT_LINE(file, error,
                                    "damaged: the \"end\" line does not count the ports listed");
            book->unsaved = false;
            return true;
        }
        if (!is_setting(&words, "subnet_prefix", &book->subnet_prefix) &&
            !add_port(book, file, &words, error))
            return false;
    }
    return FAIL_AT_LINE(file, error, "damaged: cut off before its \"end\" line");
}

static bool read_opensm(struct lid_book *book, struct text_file *file, struct error *error)
{
    struct words words;
    while (next_words(file, &words))
        if (!add_port(book, file, &words, error))
            return false;
    return true;
}

static bool read_with(bool (*reader)(struct lid_book *, struct text_file *, struct error *),
                      struct lid_book *book, const char *path, struct error *error)
{
    struct text_file file;
    if (!text_file_open(&file, path, error))
        return false;
    bool whole = reader(book, &file, error);
    text_file_close(&file);
    return whole;
}

bool lid_file_read(struct lid_book *book, const char *path, struct error *error)
{
    return read_with(read_own, book, path, error);
}

bool guid2lid_read(struct lid_book *book, const char *path, struct error *error)
{
    return read_with(read_opensm, book, path, error);
}

void lid_file_format(const struct lid_book *book, struct buffer *text)
{
    buffer_printf(text, "ibweave-lids %d\n", FORMAT_VERSION);
    buffer_printf(text, "subnet_prefix 0x%016" PRIx64 "\n", book->subnet_prefix);
    FOR_EACH (entry, book->entries)
        buffer_printf(text, "0x%016" PRIx64 " %u %u\n", entry->guid, entry->lid,
                      entry->lid + (1U << entry->lmc) - 1);
    buffer_printf(text, "end %u\n", book->entries.count);
}
