#include "sm/lid_file.h"

#include <inttypes.h>

#include "base/number.h"

enum { FORMAT_VERSION = 1 };

/* Both formats give a port as its GUID, first LID and last LID. */
static bool add_port(struct lid_book *book, const struct text_file *file,
                     const struct state_words *words, struct error *error)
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

static bool read_line(void *context, const struct text_file *file, const struct state_words *words,
                      struct error *error)
{
    struct lid_book *book = context;
    return state_is_setting(words, "subnet_prefix", &book->subnet_prefix) ||
           add_port(book, file, words, error);
}

bool lid_file_read(struct lid_book *book, struct text_file *file, struct error *error)
{
    return state_file_read(file, "lids", FORMAT_VERSION, read_line, book, error);
}

static unsigned last_lid(const struct lid_entry *entry)
{
    return entry->lid + (1U << entry->lmc) - 1;
}

void lid_file_format(const struct lid_book *book, struct buffer *text)
{
    state_file_begin(text, "lids", FORMAT_VERSION);
    buffer_printf(text, "subnet_prefix 0x%016" PRIx64 "\n", book->subnet_prefix);
    FOR_EACH (entry, book->entries)
        buffer_printf(text, "0x%016" PRIx64 " %u %u\n", entry->guid, entry->lid, last_lid(entry));
    state_file_end(text);
}

bool guid2lid_read(struct lid_book *book, const char *path, struct error *error)
{
    struct text_file file;
    if (!text_file_open(&file, path, error))
        return false;
    bool whole = true;
    for (struct state_words words; whole && state_next_words(&file, &words);)
        whole = add_port(book, &file, &words, error);
    text_file_close(&file);
    return whole;
}

/* OpenSM ends each entry at an empty line. */
void guid2lid_format(const struct lid_book *book, struct buffer *text)
{
    FOR_EACH (entry, book->entries)
        buffer_printf(text, "0x%016" PRIx64 " 0x%04x 0x%04x\n\n", entry->guid, entry->lid,
                      last_lid(entry));
}
