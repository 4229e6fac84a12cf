#include "fabric/topology_file.h"

#include <string.h>
#include <unistd.h>

#include "fabric/cursor.h"
#include "fabric/port_list.h"
#include "fabric/records.h"

enum { MAX_FILES = 1024, MAX_INCLUDE_DEPTH = 16 };

/* Claims point into a file's text and at its path, so both are kept to the end. */
struct source {
    char *path;
    struct text_file file;
};

struct reader {
    struct draft draft;
    struct records records;
    struct port_list port_list;
    ARRAY(struct source) sources;
    size_t bytes;
    bool ends_in_record;
    bool noted_command;
};

static bool read_open_file(struct reader *reader, char *path, struct text_file file, unsigned depth,
                           struct error *error);

/* ibsim looks in the working folder. A file that has moved brings its includes along beside it. */
static char *included_path(const char *includer, const char *name, int length)
{
    char *path = alloc_printf("%.*s", length, name);
    const char *slash = strrchr(includer, '/');
    if (!slash || path[0] == '/' || access(path, F_OK) == 0)
        return path;
    free(path);
    return alloc_printf("%.*s/%.*s", (int)(slash - includer), includer, length, name);
}

static bool read_include(struct reader *reader, const char *name, struct place place,
                         unsigned depth, struct error *error)
{
    const char *end = strchr(name, '"');
    if (!end)
        return FAIL(error, ERROR_INPUT, "the file name lacks its closing quote");
    if (depth == MAX_INCLUDE_DEPTH || reader->sources.count == MAX_FILES)
        return FAIL(error, ERROR_INPUT, "includes are limited to %d files, %d deep", MAX_FILES,
                    MAX_INCLUDE_DEPTH);
    char *path = included_path(place.path, name, (int)(end - name));
    struct text_file file;
    if (text_file_open(&file, path, error))
        return read_open_file(reader, path, file, depth + 1, error);
    free(path);
    return false;
}

static bool read_line(struct reader *reader, char *line, struct place place, unsigned depth,
                      struct error *error)
{
    const char *at = line;
    if (*line == '[')
        return records_read_line(&reader->records, line, place, error);
    if (port_list_has_line(line))
        return port_list_read_line(&reader->port_list, line, place, error);
    if (take_word(&at, "include") && take_char(&at, '"'))
        return read_include(reader, at, place, depth, error);
    at = line;
    if (take_word(&at, "@[") || (take_word(&at, "module") && take_char(&at, '=')))
        return FAIL(error, ERROR_INPUT,
                    "ibsim's modules and port aliases are not supported: run ibnetdiscover on "
                    "ibsim, and load what it prints");
    if (strncmp(line, "do ", 3) == 0 && !reader->noted_command) {
        reader->noted_command = true;
        build_note(reader->draft.notes, "%s:%u: ibsim's console commands (\"do\") are not run",
                   place.path, place.line);
    }
    return records_read_line(&reader->records, line, place, error);
}

/* Takes over the file and its path. */
static bool read_open_file(struct reader *reader, char *path, struct text_file file, unsigned depth,
                           struct error *error)
{
    text_file_drop_colours(&file);
    ARRAY_PUSH(reader->sources, (struct source){path, file});
    reader->bytes += (size_t)(file.end - file.text);
    if (reader->bytes > TEXT_FILE_MAX_BYTES)
        return FAIL(error, ERROR_INPUT, "the files together are larger than the limit of %d MiB",
                    TEXT_FILE_MAX_BYTES >> 20);

    bool open_ended = file.end > file.text && file.end[-1] != '\n' && file.end[-1] != '\r';
    for (char *line; (line = text_file_next_line(&file));) {
        if (!read_line(reader, line, (struct place){path, file.line}, depth, error)) {
            error_prefix(error, "%s:%u", path, file.line);
            return false;
        }
    }
    struct place last = reader->records.last;
    reader->ends_in_record = open_ended && last.path == path && last.line == file.line;
    return true;
}

static bool finish(struct reader *reader, const char *path, struct error *error)
{
    bool has_records = reader->draft.fabric->nodes.count > 0;
    bool has_port_list = reader->port_list.lines.count > 0;
    if (!has_records && has_port_list)
        return port_list_finish(&reader->port_list, &reader->draft, error);
    if (!has_records)
        return FAIL(error, ERROR_INPUT,
                    "%s: holds no node: expected the output of ibnetdiscover (plain, -g or -p) or "
                    "an ibsim net file",
                    path);
    if (has_port_list)
        build_note(reader->draft.notes,
                   "%s: holds both node records and a port list (-p); the records are in use",
                   path);
    return draft_finish(&reader->draft, error) &&
           records_check_end(&reader->records, reader->ends_in_record, error);
}

bool topology_file_take(struct fabric *fabric, struct text_file *file,
                        const struct load_notes *notes, struct error *error)
{
    const char *path = file->path;
    struct reader reader = {.draft = {.fabric = fabric, .notes = notes}};
    records_start(&reader.records, &reader.draft);
    bool read = read_open_file(&reader, alloc_printf("%s", path), *file, 0, error) &&
                finish(&reader, path, error);

    FOR_EACH (source, reader.sources) {
        text_file_close(&source->file);
        free(source->path);
    }
    ARRAY_FREE(reader.sources);
    ARRAY_FREE(reader.port_list.lines);
    ARRAY_FREE(reader.draft.claims);
    return read;
}

bool topology_file_read(struct fabric *fabric, const char *path, const struct load_notes *notes,
                        struct error *error)
{
    struct text_file file;
    return text_file_open(&file, path, error) && topology_file_take(fabric, &file, notes, error);
}

bool topology_text_has_node(const char *text)
{
    for (const char *line = text; *line; line += strspn(line, "\r\n")) {
        const char *at = line;
        if (records_starts_node(line) || port_list_has_guid(line) ||
            (take_word(&at, "include") && take_char(&at, '"')))
            return true;
        line += strcspn(line, "\r\n");
    }
    return false;
}
