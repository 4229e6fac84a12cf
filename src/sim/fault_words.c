#include "sim/fault_words.h"

#include <ctype.h>

#include "base/nearest.h"
#include "sim/fault_verbs.h"

void sim_fault_help(struct buffer *text)
{
    enum { HELP_COLUMN = 36 };
    for (const struct fault_verb *verb = fault_verbs; verb->name; verb++) {
        size_t start = text->length;
        buffer_printf(text, "\n  %s %s", verb->name, verb->operands);
        int width = (int)(text->length - start) - 1;
        if (width >= HELP_COLUMN)
            buffer_add_char(text, '\n');
        buffer_printf(text, "%*s%s", width < HELP_COLUMN ? HELP_COLUMN - width : HELP_COLUMN, "",
                      verb->help);
    }
}

static bool refuse_verb(const char *typed, struct error *error)
{
    struct buffer all = {0};
    struct nearest nearest = nearest_to(typed);
    for (const struct fault_verb *verb = fault_verbs; verb->name; verb++) {
        buffer_printf(&all, "%s%s", all.length ? ", " : "", verb->name);
        nearest_offer(&nearest, verb->name);
    }
    error_set(error, ERROR_INPUT, "no fault '%s' among %s%s", typed, buffer_string(&all),
              nearest_hint(&nearest));
    buffer_free(&all);
    return false;
}

static bool carry_out_unheard(const struct fault_verb *verb, struct order *order)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        abort();
    order->out = out_open(stream, OUT_JSON);
    bool ok = verb->carry_out(order);
    out_close(order->out);
    fclose(stream);
    free(text);
    return ok;
}

bool sim_fault(struct sim *sim, const char *const *words, unsigned count, struct out *out,
               struct error *error)
{
    const char *name = count ? words[0] : "";
    const struct fault_verb *verb = fault_verbs;
    while (verb->name && !names_alike(name, verb->name))
        verb++;
    if (!verb->name)
        return refuse_verb(name, error);
    if (count - 1 < verb->fewest || count - 1 > verb->most)
        return FAIL(error, ERROR_INPUT, "usage: %s %s", verb->name, verb->operands);

    struct order order = {sim, verb->name, words + 1, count - 1, out, error};
    return out ? verb->carry_out(&order) : carry_out_unheard(verb, &order);
}

/* Copies one word without its quotes. Returns the rest of the line, or NULL if a quote is open. */
static const char *copy_word(const char *line, char **to)
{
    char quote = '\0';
    for (; *line && (quote || !isspace((unsigned char)*line)); line++) {
        if (*line == quote)
            quote = '\0';
        else if (!quote && (*line == '"' || *line == '\''))
            quote = *line;
        else
            *(*to)++ = *line;
    }
    *(*to)++ = '\0';
    return quote ? NULL : line;
}

bool sim_fault_line(struct sim *sim, const char *line, struct out *out, struct error *error)
{
    if (strlen(line) >= FAULT_MAX_LINE)
        return FAIL(error, ERROR_INPUT, "a fault has fewer than %d bytes", FAULT_MAX_LINE);
    char text[FAULT_MAX_LINE], *end = text;
    const char *words[FAULT_MAX_WORDS];
    unsigned count = 0;
    while (*(line += strspn(line, " \t\r\n\v\f"))) {
        if (count == FAULT_MAX_WORDS)
            return FAIL(error, ERROR_INPUT, "a fault has at most %d words", FAULT_MAX_WORDS);
        words[count++] = end;
        line = copy_word(line, &end);
        if (!line)
            return FAIL(error, ERROR_INPUT, "a quote is not closed");
    }
    return sim_fault(sim, words, count, out, error);
}
