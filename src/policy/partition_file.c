#include "policy/partition_file.h"

#include <ctype.h>
#include <strings.h>

#include "base/line.h"
#include "base/nearest.h"
#include "base/random.h"

#include "policy/group_flags.h"

enum { MOST_WORD = 256, MOST_RULES = 1 << 22 };

struct reader {
    struct partitions *partitions;
    const struct config *config;
    struct text_file file;
    const char *at;     /* in the current line; NULL at the end of the file */
    unsigned word_line; /* of the last word taken, which is what a fault is about */
    struct guid_map key_by_name;
    uint16_t last_generated;
    bool generated[PKEY_BASE + 1];
    bool dropped_sl;
};

/* NAME or NAME=VALUE. Either may be empty. */
struct item {
    char name[MOST_WORD];
    char value[MOST_WORD];
    bool has_value;
};

/* What stands before the colon. */
struct heading {
    struct partition_rule rule;
    struct group_flags flags;
    bool has_ipoib;
};

/* The next character on this line, or 0. */
static char peek_in_line(struct reader *reader)
{
    if (!reader->at)
        return '\0';
    reader->at += strspn(reader->at, " \t");
    return *reader->at;
}

/* The same on any line; 0 at the end of the file. */
static char peek(struct reader *reader)
{
    if (!peek_in_line(reader) && reader->at)
        reader->at = line_next(&reader->file);
    return peek_in_line(reader);
}

static bool take_mark(struct reader *reader, char mark)
{
    bool found = peek(reader) == mark;
    if (found)
        reader->at++;
    return found;
}

static bool take_text(struct reader *reader, const char *ends, char word[MOST_WORD],
                      struct error *error)
{
    word[0] = '\0';
    if (!peek(reader))
        return true;
    reader->word_line = reader->file.line;
    size_t length = strcspn(reader->at, ends);
    if (length >= MOST_WORD)
        return FAIL(error, ERROR_INPUT, "a word is longer than the limit of %d", MOST_WORD - 1);
    memcpy(word, reader->at, length);
    word[length] = '\0';
    line_trim(word);
    reader->at += length;
    return true;
}

static bool take_item(struct reader *reader, struct item *item, struct error *error)
{
    item->value[0] = '\0';
    if (!take_text(reader, "=,:;", item->name, error))
        return false;
    item->has_value = peek_in_line(reader) == '=' && take_mark(reader, '=');
    bool is_address = strcasecmp(item->name, "mgid") == 0;
    return !item->has_value || take_text(reader, is_address ? ",;" : "=,:;", item->value, error);
}

/* OpenSM takes any beginning of these words, and its manual has "limi". Here only the word that
 * grants least may be cut short. */
static bool read_member(const struct reader *reader, const char *word, uint8_t *member,
                        struct error *error)
{
    if (strcasecmp(word, "full") == 0)
        *member = MEMBER_FULL;
    else if (strcasecmp(word, "both") == 0)
        *member = reader->config->allow_both_pkeys.number ? MEMBER_BOTH : MEMBER_FULL;
    else if (*word && strncasecmp(word, "limited", strlen(word)) == 0)
        *member = MEMBER_LIMITED;
    else
        return FAIL(error, ERROR_INPUT, "\"%.40s\" is none of full, limited and both", word);
    return true;
}

static uint64_t hash_of(const char *name)
{
    return hash_text(name, strlen(name));
}

/* As in OpenSM: the partition that has this name, else the lowest key that is free so far. */
static bool find_key(struct reader *reader, const char *name, uint16_t *key, struct error *error)
{
    uint32_t known = *name ? guid_map_get(&reader->key_by_name, hash_of(name)) : NONE;
    if (known != NONE &&
        strcmp(partitions_find(reader->partitions, (uint16_t)known)->name, name) == 0) {
        *key = (uint16_t)known;
        return true;
    }
    do {
        if (++reader->last_generated == PKEY_DEFAULT_BASE)
            return FAIL(error, ERROR_INPUT, "no P_Key is left for this partition");
    } while (partitions_find(reader->partitions, reader->last_generated));
    *key = reader->last_generated;
    reader->generated[*key] = true;
    return true;
}

static bool read_key(const struct reader *reader, const char *word, uint16_t *key,
                     struct error *error)
{
    uint64_t number;
    if (!word_number(word, 0, UINT16_MAX, &number, error)) {
        error_prefix(error, "the P_Key");
        return false;
    }
    *key = number & PKEY_BASE;
    if (!*key)
        return FAIL(error, ERROR_INPUT, "%s is not a P_Key: its low 15 bits are 0", word);
    /* OpenSM would merge the two tenants without a word. */
    if (reader->generated[*key])
        return FAIL(error, ERROR_INPUT,
                    "P_Key %s has already gone to \"%s\", which names none: give that its own",
                    word, partitions_find(reader->partitions, *key)->name);
    return true;
}

static void add_partition(struct reader *reader, uint16_t key, const char *name)
{
    name = partitions_add(reader->partitions, key, name)->name;
    if (guid_map_get(&reader->key_by_name, hash_of(name)) == NONE)
        guid_map_put(&reader->key_by_name, hash_of(name), key);
}

static bool read_title(struct reader *reader, uint16_t *key, struct error *error)
{
    struct item item;
    if (!take_item(reader, &item, error))
        return false;
    if (peek(reader) != ',' && peek(reader) != ':')
        return FAIL(error, ERROR_INPUT,
                    "expected NAME=PKEY : MEMBERS ; but no ':' follows \"%.40s\"",
                    item.has_value ? item.value : item.name);
    bool is_bare_key = !item.has_value && isdigit((unsigned char)item.name[0]);
    bool found = item.has_value || is_bare_key
                     ? read_key(reader, is_bare_key ? item.name : item.value, key, error)
                     : find_key(reader, item.name, key, error);
    if (found)
        add_partition(reader, *key, is_bare_key ? "" : item.name);
    return found;
}

static bool read_heading_flag(struct reader *reader, struct heading *heading, struct error *error)
{
    struct item item;
    if (!take_item(reader, &item, error))
        return false;
    if (!item.has_value && !item.name[0])
        return true;
    if (!item.has_value && strcasecmp(item.name, "ipoib") == 0)
        return heading->has_ipoib = true;
    if (!item.has_value && strcasecmp(item.name, "indx0") == 0)
        return heading->rule.at_index0 = true;
    if (strcasecmp(item.name, "defmember") == 0)
        return read_member(reader, item.value, &heading->rule.member, error);
    return group_flags_take(&heading->flags, item.name, item.has_value ? item.value : NULL, error);
}

static bool read_heading(struct reader *reader, struct heading *heading, struct error *error)
{
    *heading = (struct heading){.rule.member = MEMBER_LIMITED, .flags = group_flags_default()};
    if (!read_title(reader, &heading->rule.key, error))
        return false;
    while (take_mark(reader, ','))
        if (!read_heading_flag(reader, heading, error))
            return false;
    if (!take_mark(reader, ':'))
        return FAIL(error, ERROR_INPUT, "expected ',' and a flag, or ':' and the members");

    uint16_t key = heading->rule.key;
    if (!reader->config->qos.number) {
        reader->dropped_sl |= heading->flags.sl != 0;
        heading->flags.sl = 0;
    }
    if (heading->flags.sl)
        partitions_add(reader->partitions, key, "")->sl = (uint8_t)heading->flags.sl;
    return !heading->has_ipoib || preset_groups_add(reader->partitions, broadcast_group(key).mgid,
                                                    key, &heading->flags, error);
}

/* A group's flags run to the end of its line. */
static bool read_group(struct reader *reader, const struct heading *heading, const char *address,
                       struct error *error)
{
    struct group_flags flags = heading->flags;
    while (peek_in_line(reader) == ',' && take_mark(reader, ',') && peek_in_line(reader)) {
        struct item item;
        if (!take_item(reader, &item, error) ||
            !group_flags_take(&flags, item.name, item.has_value ? item.value : NULL, error))
            return false;
    }
    struct gid mgid;
    return group_address_read(&mgid, address, heading->rule.key, &flags, &heading->flags, error) &&
           preset_groups_add(reader->partitions, mgid, heading->rule.key, &flags, error);
}

static bool read_audience(const char *word, struct partition_rule *rule, struct error *error)
{
    static const char *const names[] = {
        [FOR_CAS] = "ALL_CAS",         [FOR_SWITCHES] = "ALL_SWITCHES",
        [FOR_ROUTERS] = "ALL_ROUTERS", [FOR_ALL] = "ALL",
        [FOR_SELF] = "SELF",
    };
    rule->audience = FOR_GUID;
    if (isdigit((unsigned char)*word))
        return word_guid(word, &rule->guid, error);
    for (rule->audience = FOR_CAS; rule->audience <= FOR_SELF; rule->audience++)
        if (strcasecmp(word, names[rule->audience]) == 0)
            return true;
    struct nearest nearest = nearest_to(word);
    for (unsigned audience = FOR_CAS; audience <= FOR_SELF; audience++)
        nearest_offer(&nearest, names[audience]);
    return FAIL(error, ERROR_INPUT, "\"%.40s\" is neither a port GUID nor a keyword such as ALL%s",
                word, nearest_hint(&nearest));
}

static bool read_port(struct reader *reader, const struct heading *heading, const struct item *item,
                      struct error *error)
{
    struct partition_rule rule = heading->rule;
    if (!item->has_value && (!item->name[0] || strcasecmp(item->name, "NONE") == 0))
        return true;
    if (!read_audience(item->name, &rule, error) ||
        (item->has_value && !read_member(reader, item->value, &rule.member, error)))
        return false;
    partitions_add_rule(reader->partitions, rule);
    return reader->partitions->rules.count <= MOST_RULES ||
           FAIL(error, ERROR_INPUT, "more than the limit of %d members", MOST_RULES);
}

static bool starts_another(struct reader *reader, const struct item *item)
{
    return peek_in_line(reader) == ':' || isdigit((unsigned char)item->value[0]);
}

static bool read_definition(struct reader *reader, struct error *error)
{
    struct heading heading;
    unsigned first_line = reader->file.line;
    if (!read_heading(reader, &heading, error))
        return false;
    while (!take_mark(reader, ';')) {
        struct item item;
        if (!peek(reader))
            return FAIL(error, ERROR_INPUT,
                        "the file ends before the ';' of the partition on line %u", first_line);
        if (!take_item(reader, &item, error))
            return false;
        bool valid;
        /* OpenSM's manual has "NAME = KEY : defmember=limited : PORTS". */
        if (strcasecmp(item.name, "defmember") == 0 && take_mark(reader, ':'))
            valid = read_member(reader, item.value, &heading.rule.member, error);
        else if (strcasecmp(item.name, "mgid") == 0)
            valid = read_group(reader, &heading, item.value, error);
        else if (starts_another(reader, &item))
            valid = FAIL(error, ERROR_INPUT,
                         "\"%.40s\" is no member: does the partition on line %u lack its ';'?",
                         item.name, first_line);
        else
            valid = read_port(reader, &heading, &item, error);
        if (!valid)
            return false;
        take_mark(reader, ',');
    }
    return true;
}

static bool read_definitions(struct reader *reader, struct error *error)
{
    bool is_empty = true;
    while (peek(reader)) {
        if (take_mark(reader, ';'))
            continue;
        is_empty = false;
        if (!read_definition(reader, error)) {
            error_prefix(error, "%s:%u", reader->file.path, reader->word_line);
            return false;
        }
    }
    return !is_empty || FAIL(error, ERROR_INPUT,
                             "%s: it is empty. To let every port reach every other, write "
                             "\"Default=0x7fff, ipoib : ALL=full;\"",
                             reader->file.path);
}

bool partition_file_read(struct partitions *partitions, const char *path,
                         const struct config *config, struct notes *notes, struct error *error)
{
    *partitions = (struct partitions){0};
    struct reader *reader = NEW(struct reader);
    reader->partitions = partitions;
    reader->config = config;
    reader->at = "";
    add_partition(reader, PKEY_DEFAULT_BASE, "Default");
    partitions_add_rule(partitions, (struct partition_rule){.key = PKEY_DEFAULT_BASE,
                                                            .audience = FOR_ALL,
                                                            .member = MEMBER_LIMITED});
    bool whole = text_file_open(&reader->file, path, error) && read_definitions(reader, error);
    partitions_finish(partitions);
    if (reader->dropped_sl)
        NOTE(notes, "%s: partitions use SL 0 and not their sl=, since qos is FALSE", path);
    text_file_close(&reader->file);
    guid_map_free(&reader->key_by_name);
    free(reader);
    return whole;
}
