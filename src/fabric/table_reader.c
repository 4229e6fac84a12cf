#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text_file.h"
#include "fabric/cursor.h"
#include "fabric/table_file.h"

struct reader {
    struct table_file *file;
    struct listed_table *table; /* NULL outside a unicast table */
    bool in_multicast_table;
    bool has_seen_total; /* the line that ends a table */
    bool ends_in_entry;
};

static bool take_title(struct reader *reader, const char *at, struct error *error)
{
    struct table_file *file = reader->file;
    uint64_t guid;
    if (!(at = strcasestr(at, "guid")) || !take_word(&at, "guid") || !take_hex(&at, &guid) || !guid)
        return FAIL(error, ERROR_INPUT, "this table does not give its switch's GUID");
    if (guid_map_get(&file->by_guid, guid) != NONE)
        return FAIL(error, ERROR_INPUT, "a second table for switch 0x%016" PRIx64, guid);
    if (file->switches.count == FABRIC_MAX_SWITCHES)
        return FAIL(error, ERROR_INPUT, "more than the limit of %d switches", FABRIC_MAX_SWITCHES);
    guid_map_put(&file->by_guid, guid, file->switches.count);
    ARRAY_PUSH(file->switches, (struct listed_table){.guid = guid});
    reader->table = &file->switches.at[file->switches.count - 1];
    reader->in_multicast_table = false;
    return true;
}

static bool take_entry(struct reader *reader, const char *at, struct error *error)
{
    struct listed_table *table = reader->table;
    uint64_t lid;
    uint32_t port;
    if (!table)
        return FAIL(error, ERROR_INPUT, "an entry comes before any line \"Unicast lids ... guid\"");
    if (!take_hex(&at, &lid) || !is_blank(*at) || !take_decimal(&at, &port) ||
        (*at && !is_blank(*at) && *at != ':' && *at != '#'))
        return FAIL(error, ERROR_INPUT, "an entry is a LID and a port, as in \"0x0012 007\"");
    if (lid > LID_MAX_UNICAST || port > NO_ROUTE)
        return FAIL(error, ERROR_INPUT, "the LID or the port is out of range");
    while (table->ports.count <= lid)
        ARRAY_PUSH(table->ports, NO_ROUTE);
    if (table->ports.at[lid] != NO_ROUTE && table->ports.at[lid] != port)
        return FAIL(error, ERROR_INPUT, "LID 0x%04" PRIx64 " has two ports in one table", lid);
    table->ports.at[lid] = (uint8_t)port;
    if (!reader->file->owners[lid] && (at = strcasestr(at, "portguid")) &&
        take_word(&at, "portguid"))
        take_hex(&at, &reader->file->owners[lid]);
    reader->ends_in_entry = true;
    return true;
}

/* Headings, prompts and the tools' own messages are passed over. */
static bool take_line(void *context, char *line, struct error *error)
{
    struct reader *reader = context;
    text_drop_colours(line);
    const char *at = line;
    if (take_word(&at, "0x"))
        return reader->in_multicast_table || take_entry(reader, line, error);
    const char *title = strcasestr(line, "unicast");
    if (title && (title = strcasestr(title, "lids")) && strchr(title, '['))
        return take_title(reader, title, error);
    reader->in_multicast_table |= take_word(&at, "multicast") && take_word(&at, "mlids");
    reader->has_seen_total |= strcasestr(line, "dumped") != NULL;
    reader->ends_in_entry &= at_end(line);
    return true;
}

static bool read_file(struct table_file *file, const char *path, struct error *error)
{
    struct reader reader = {.file = file};
    if (!text_file_stream(path, take_line, &reader, error))
        return false;
    if (reader.has_seen_total && reader.ends_in_entry)
        return FAIL(error, ERROR_INPUT, "%s is cut off in the table of switch 0x%016" PRIx64, path,
                    reader.table->guid);
    return true;
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool read_folder(struct table_file *file, const char *folder, struct error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        return FAIL(error, ERROR_INPUT, "%s: %s", folder, strerror(errno));
    bool read = true;
    for (int i = 0; i < count; i++) {
        char *path = alloc_printf("%s/%s", folder, entries[i]->d_name);
        if (read && entries[i]->d_name[0] != '.' && !is_folder(path))
            read = read_file(file, path, error);
        free(path);
        free(entries[i]);
    }
    free(entries);
    return read;
}

bool table_file_read(struct table_file *file, const char *path, struct error *error)
{
    *file = (struct table_file){.owners = NEW_ARRAY(uint64_t, LID_MAX_UNICAST + 1)};
    if (!(is_folder(path) ? read_folder(file, path, error) : read_file(file, path, error)))
        return false;
    if (!file->switches.count)
        return FAIL(error, ERROR_INPUT,
                    "%s holds no unicast tables: give the output of dump_fts or ibroute, or an "
                    "opensm-lfts.dump",
                    path);
    return true;
}

void table_file_free(struct table_file *file)
{
    FOR_EACH (table, file->switches)
        ARRAY_FREE(table->ports);
    ARRAY_FREE(file->switches);
    guid_map_free(&file->by_guid);
    free(file->owners);
    *file = (struct table_file){0};
}
