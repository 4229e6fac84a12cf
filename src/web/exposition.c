#include "web/exposition.h"

void expose_family(struct buffer *text, const char *name, const char *help)
{
    const char *last_word = strrchr(name, '_');
    buffer_printf(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
                  strcmp(last_word, "_total") == 0 ? "counter" : "gauge");
}

void expose_one(struct buffer *text, const char *name, const char *help, double value)
{
    expose_family(text, name, help);
    buffer_printf(text, "%s %.15g\n", name, value);
}

void expose_label(struct buffer *text, const char *name, const char *value)
{
    buffer_add_char(text, ',');
    buffer_add_string(text, name);
    buffer_add_string(text, "=\"");
    for (;; value++) {
        size_t plain = strcspn(value, "\"\\");
        buffer_add_harmless(text, value, plain);
        value += plain;
        if (!*value)
            break;
        buffer_add_char(text, '\\');
        buffer_add_char(text, *value);
    }
    buffer_add_char(text, '"');
}
