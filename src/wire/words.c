#include "wire/words.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/nearest.h"
#include "base/number.h"
#include "wire/device.h"
#include "wire/sa.h"
#include "wire/vocabulary.h"

static const char no_flags[] = "none";

#define FOR_EACH_WORD(word, format) \
    for (const struct word *word = vocabularies[format].words; word->name; word++)

const char *words_name(enum wire_format format, uint64_t value)
{
    FOR_EACH_WORD (word, format)
        if (word->value == value)
            return word->name;
    return value == 0 && vocabularies[format].are_flags ? no_flags : NULL;
}

unsigned words_of(enum wire_format format, uint64_t value, char text[WORDS_SIZE])
{
    const char *name = words_name(format, value);
    if (name)
        return (unsigned)(stpcpy(text, name) - text);

    char *end = text;
    FOR_EACH_WORD (word, format) {
        bool one_bit = (word->value & (word->value - 1)) == 0;
        if (!vocabularies[format].are_flags || !one_bit || !(value & word->value))
            continue;
        value &= ~(uint64_t)word->value;
        end = stpcpy(end, word->name);
        if (!value)
            return (unsigned)(end - text);
        *end++ = ',';
    }
    return (unsigned)(end - text + sprintf(end, "0x%" PRIx64, value));
}

static bool refuse_word(enum wire_format format, const char *text, struct error *error)
{
    enum { MOST_LISTED = 24 };
    struct nearest nearest = nearest_to(text);
    struct buffer names = {0};
    unsigned count = 0;
    FOR_EACH_WORD (word, format) {
        nearest_offer(&nearest, word->name);
        if (count++ < MOST_LISTED)
            buffer_printf(&names, "%s, ", word->name);
    }
    error_set(error, ERROR_INPUT, "'%s' is none of %s%sor a code such as 0x2%s", text,
              buffer_string(&names), count > MOST_LISTED ? "... " : "", nearest_hint(&nearest));
    buffer_free(&names);
    return false;
}

static bool parse_word(enum wire_format format, const char *text, uint64_t *value,
                       struct error *error)
{
    const struct vocabulary *vocabulary = &vocabularies[format];
    FOR_EACH_WORD (word, format)
        if (names_alike(word->name, text)) {
            *value = word->value;
            return true;
        }
    *value = 0;
    if (vocabulary->are_flags && names_alike(text, no_flags))
        return true;
    if (number_parse(text, value) && (!vocabulary->are_amounts || !*value || strpbrk(text, "xX")))
        return true;
    return refuse_word(format, text, error);
}

bool words_parse(enum wire_format format, const char *text, uint64_t *value, struct error *error)
{
    *value = 0;
    for (;;) {
        size_t length = vocabularies[format].are_flags ? strcspn(text, ",|+") : strlen(text);
        char *word = alloc_printf("%.*s", (int)length, text);
        uint64_t part;
        bool known = parse_word(format, word, &part, error);
        free(word);
        if (!known)
            return false;
        *value |= part;
        if (!text[length])
            return true;
        text += length + 1;
    }
}

const char *status_words(unsigned mgmt_class, unsigned status)
{
    static const struct {
        uint8_t mgmt_class; /* 0 for every class */
        uint16_t mask;
        uint16_t status;
        const char *words;
    } meanings[] = {
        {0, 0xffff, 0, "success"},
        {0, 0x001c, STATUS_BAD_VERSION, "unsupported class version"},
        {0, 0x001c, STATUS_BAD_METHOD, "unsupported method"},
        {0, 0x001c, STATUS_BAD_ATTRIBUTE, "unsupported attribute"},
        {0, 0x001c, STATUS_BAD_VALUE, "invalid field or modifier"},
        {0, STATUS_BUSY, STATUS_BUSY, "busy"},
        {0, STATUS_REDIRECT, STATUS_REDIRECT, "redirected"},
        {CLASS_SA, 0xff00, SA_STATUS_NO_RESOURCES, "out of resources"},
        {CLASS_SA, 0xff00, SA_STATUS_INVALID, "invalid request"},
        {CLASS_SA, 0xff00, SA_STATUS_NO_RECORDS, "no records"},
        {CLASS_SA, 0xff00, SA_STATUS_TOO_MANY_RECORDS, "too many records"},
        {CLASS_SA, 0xff00, SA_STATUS_BAD_GID, "invalid GID"},
        {CLASS_SA, 0xff00, SA_STATUS_TOO_FEW_COMPONENTS, "too few components"},
        {CLASS_SA, 0xff00, SA_STATUS_DENIED, "denied"},
        {CLASS_SA, 0xff00, SA_STATUS_PRIORITY_SUGGESTED, "another priority suggested"},
        {CLASS_DEVICE, 0xff00, DEVICE_STATUS_NO_CONTROLLER, "the controller does not respond"},
        {CLASS_DEVICE, 0xff00, DEVICE_STATUS_NO_SERVICES, "no service entries"},
        {CLASS_DEVICE, 0xff00, DEVICE_STATUS_FAILURE, "the controller has failed"},
    };
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if ((!meanings[i].mgmt_class || meanings[i].mgmt_class == mgmt_class) &&
            (status & meanings[i].mask) == meanings[i].status)
            return meanings[i].words;
    return "unknown status";
}
