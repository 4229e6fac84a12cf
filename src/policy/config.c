#include "policy/config.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/line.h"
#include "base/nearest.h"
#include "base/number.h"
#include "policy/option_table.h"
#include "wire/subnet.h"

#define NO_VALUE "(null)"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

/* A name this long is a near miss with two slips, a shorter one with one. */
enum { LONG_NAME = 8, MOST_LINES = 10000 };

struct reader {
    struct config *config;
    struct notes *notes;
    const char *origin;
    bool by_flag;
    struct buffer ignored;
    struct buffer unknown;
    struct buffer faults;
};

static void clear(const struct config_option *option, struct setting *setting)
{
    free(setting->text);
    free(setting->origin);
    *setting = (struct setting){.number = option->preset};
}

void config_free(struct config *config)
{
    for (const struct config_option *option = config_options; option->name; option++)
        clear(option, option_setting(option, config));
}

bool setting_blame(const struct setting *setting, struct error *error)
{
    if (setting->origin)
        error_prefix(error, "%s", setting->origin);
    return false;
}

static bool take_choice(const char *value, const char *const *names, size_t count, uint64_t *number)
{
    for (*number = 0; *number < count; ++*number)
        if (strcasecmp(value, names[*number]) == 0)
            return true;
    return false;
}

static bool take_per_sl(const struct config_option *option, const char *earlier, char *value,
                        struct setting *setting, struct error *error)
{
    const char *first = line_word(&value, " \t");
    const char *second = line_word(&value, " \t");
    uint64_t sl;
    uint64_t number;
    if (!second || line_word(&value, " \t"))
        return FAIL(error, ERROR_INPUT, "it takes an SL and a value");
    if (!word_number(first, 0, SL_COUNT - 1, &sl, error) ||
        !word_number(second, 0, option->most, &number, error))
        return false;
    setting->text = alloc_printf("%s%" PRIu64 " %" PRIu64 "\n", earlier ? earlier : "", sl, number);
    return true;
}

static bool take_value(const struct config_option *option, const struct setting *earlier,
                       char *value, struct setting *setting, struct error *error)
{
    static const char *const truths[] = {"FALSE", "TRUE"};
    switch (option->kind) {
    case OPTION_DECIMAL:
    case OPTION_HEX:
        return word_number(value, option->least, option->most, &setting->number, error);
    case OPTION_KEY:
        return word_key(value, &setting->number, error);
    case OPTION_TRUTH:
        return take_choice(value, truths, COUNT_OF(truths), &setting->number) ||
               FAIL(error, ERROR_INPUT, "\"%.40s\" is neither TRUE nor FALSE", value);
    case OPTION_ENFORCEMENT:
        return take_choice(value, enforcement_names, COUNT_OF(enforcement_names),
                           &setting->number) ||
               FAIL(error, ERROR_INPUT, "\"%.40s\" is none of both, in, out and off", value);
    case OPTION_PER_SL:
        return take_per_sl(option, earlier->text, value, setting, error);
    default:
        setting->text = alloc_printf("%s", value);
        return true;
    }
}

static bool set_option(struct reader *reader, const struct config_option *option, char *value,
                       struct error *error)
{
    struct setting *setting = option_setting(option, reader->config);
    struct setting taken = {.number = option->preset, .by_flag = reader->by_flag};
    if (!*value)
        return FAIL(error, ERROR_INPUT, "it has no value");
    taken.given = strcasecmp(value, NO_VALUE) != 0 &&
                  !(option->traits & OPTION_MINUS_ONE && strcmp(value, "-1") == 0);
    if (taken.given && !take_value(option, setting, value, &taken, error))
        return false;
    if (setting->given && !reader->by_flag && option->kind != OPTION_PER_SL)
        NOTE(reader->notes, "%s: %s is given again, and this line holds", reader->origin,
             option->name);
    clear(option, setting);
    *setting = taken;
    setting->origin = reader->by_flag ? alloc_printf("%s", reader->origin)
                                      : alloc_printf("%s: %s", reader->origin, option->name);
    return true;
}

static bool is_harmless(const struct unbuilt_option *option, const char *value)
{
    uint64_t number;
    char *word = number_parse(value, &number) ? alloc_printf(" %" PRIu64 " ", number)
                                              : alloc_printf(" %s ", value);
    char *allowed = alloc_printf(" %s " NO_VALUE " ", option->harmless);
    bool found = strcasestr(allowed, word) != NULL;
    free(word);
    free(allowed);
    return found;
}

static bool add_name(struct buffer *list, const char *name)
{
    buffer_printf(list, "%s%.60s", list->length ? ", " : "", name);
    return true;
}

static bool take_unknown(struct reader *reader, const char *name, struct error *error)
{
    struct nearest nearest = nearest_to(name);
    for (const struct config_option *option = config_options; option->name; option++)
        nearest_offer(&nearest, option->name);
    for (const struct unbuilt_option *option = unbuilt_options; option->name; option++)
        nearest_offer(&nearest, option->name);
    for (const char *const *ignored = ignored_options; *ignored; ignored++)
        if (!strchr(*ignored, '*'))
            nearest_offer(&nearest, *ignored);
    if (reader->by_flag || nearest.distance <= (strlen(name) >= LONG_NAME ? 2U : 1U))
        return FAIL(error, ERROR_INPUT, "there is no such option%s", nearest_hint(&nearest));
    return add_name(&reader->unknown, name);
}

static bool take_option(struct reader *reader, const char *name, char *value, struct error *error)
{
    const struct config_option *used = config_option_find(name);
    if (used)
        return set_option(reader, used, value, error);
    for (const struct unbuilt_option *option = unbuilt_options; option->name; option++) {
        if (strcasecmp(option->name, name) != 0)
            continue;
        if (!is_harmless(option, value))
            return FAIL(error, ERROR_INPUT, "ibweave does not implement %s", option->what);
        return add_name(&reader->ignored, name);
    }
    for (const char *const *ignored = ignored_options; *ignored; ignored++)
        if (fnmatch(*ignored, name, FNM_CASEFOLD) == 0)
            return add_name(&reader->ignored, name);
    return take_unknown(reader, name, error);
}

static void add_fault(struct reader *reader, const struct error *error)
{
    buffer_printf(&reader->faults, "%s%s: %s", reader->faults.length ? ". Also " : "",
                  reader->origin, error->text);
}

/* "NAME VALUE", or "NAME=VALUE" as OpenSM's manual also has it. */
static bool take_line(struct reader *reader, char *line, struct error *error)
{
    size_t length = strspn(line, NAME_LETTERS);
    if (!isalpha((unsigned char)*line) || !strchr(" \t=", line[length]))
        return FAIL(error, ERROR_INPUT, "expected an option's name, a space and its value");
    char *value = line_trim(line + length);
    value = line_unquoted(line_trim(value + (*value == '=')));
    line[length] = '\0';
    if (take_option(reader, line, value, error))
        return true;
    error_prefix(error, "%.60s", line);
    return false;
}

static bool read_file(struct reader *reader, const char *path, struct error *error)
{
    struct text_file file;
    if (!text_file_open(&file, path, error))
        return false;
    /* A file of comments is a choice; one with nothing in it is an accident. */
    bool whole = file.next[strspn(file.next, " \t\r\n")] ||
                 FAIL(error, ERROR_INPUT, "%s: it is empty", path);
    unsigned lines = 0;
    for (char *line; whole && (line = line_next(&file));) {
        char *origin = alloc_printf("%s:%u", path, file.line);
        reader->origin = origin;
        if (!take_line(reader, line, error))
            add_fault(reader, error);
        free(origin);
        if (++lines > MOST_LINES)
            whole = FAIL_AT_LINE(&file, error, "more than the limit of %d options", MOST_LINES);
    }
    text_file_close(&file);
    return whole;
}

static void take_override(struct reader *reader, const struct config_override *override)
{
    struct error error;
    char *value = alloc_printf("%s", override->value);
    reader->origin = override->flag;
    reader->by_flag = true;
    if (!take_option(reader, override->name, value, &error))
        add_fault(reader, &error);
    free(value);
}

bool config_read(struct config *config, const char *path, const struct config_override *overrides,
                 size_t override_count, struct notes *notes, struct error *error)
{
    struct reader reader = {.config = config, .notes = notes};
    *config = (struct config){0};
    config_free(config); /* which leaves the defaults */
    bool whole = !path || read_file(&reader, path, error);
    for (size_t i = 0; i < override_count; i++)
        take_override(&reader, &overrides[i]);

    if (whole && reader.faults.length)
        whole = FAIL(error, ERROR_INPUT, "%s", reader.faults.bytes);
    if (reader.unknown.length)
        NOTE(notes, "warning: %s: unknown options, ignored: %s", path, reader.unknown.bytes);
    if (reader.ignored.length)
        NOTE(notes, "options that mean nothing here, ignored: %s", reader.ignored.bytes);
    buffer_free(&reader.ignored);
    buffer_free(&reader.unknown);
    buffer_free(&reader.faults);
    return whole;
}
