#include "policy/config_print.h"

#include <inttypes.h>

#include "policy/option_table.h"

/* To free. */
static char *value_text(const struct config_option *option, const struct setting *setting)
{
    if (!setting->given && option->traits & OPTION_AS_FOUND)
        return alloc_printf("(as found)");
    switch (option->kind) {
    case OPTION_KEY:
        if (setting->number != option->preset)
            return alloc_printf("(hidden)");
        /* fall through */
    case OPTION_DECIMAL:
        return alloc_printf("%" PRIu64, setting->number);
    case OPTION_HEX:
        return alloc_printf("0x%" PRIx64, setting->number);
    case OPTION_TRUTH:
        return alloc_printf("%s", setting->number ? "TRUE" : "FALSE");
    case OPTION_ENFORCEMENT:
        return alloc_printf("%s", enforcement_names[setting->number]);
    default:
        return alloc_printf("%s", setting->text ? setting->text : "(null)");
    }
}

/* A hidden key is no comment: read back it is refused, where a comment would drop the key. */
void config_format(const struct config *config, struct buffer *text)
{
    for (const struct config_option *option = config_options; option->name; option++) {
        const struct setting *setting = option_setting(option, config);
        if (option->help)
            buffer_printf(text, "%s# %s\n", text->length ? "\n" : "", option->help);
        else if (!setting->given)
            continue;
        char *value = value_text(option, setting);
        char *rest = NULL;
        for (char *line = strtok_r(value, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
            buffer_printf(text, "%s%s ", setting->given ? "" : "#", option->name);
            buffer_add_harmless(text, line, strlen(line));
            buffer_add_char(text, '\n');
        }
        free(value);
    }
}

static void out_value(struct out *out, const char *key, const struct config_option *option,
                      const struct setting *setting)
{
    char *value = value_text(option, setting);
    out_string(out, key, value);
    free(value);
}

void config_out(struct out *out, const struct config *config)
{
    out_list(out, "options");
    for (const struct config_option *option = config_options; option->name; option++) {
        const struct setting *setting = option_setting(option, config);
        if (!option->help && !setting->given)
            continue;
        out_object(out, NULL);
        out_string(out, "name", option->name);
        out_value(out, "value", option, setting);
        out_value(out, "default", option, &(struct setting){.number = option->preset});
        out_bool(out, "given", setting->given);
        out_bool(out, "needs_restart", option->traits & OPTION_AT_START);
        if (option->help)
            out_string(out, "help", option->help);
        out_end(out);
    }
    out_end(out);
}
