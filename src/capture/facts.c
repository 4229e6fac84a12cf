#include "capture/facts.h"

#include "base/alloc.h"
#include "base/nearest.h"
#include "base/number.h"
#include "base/random.h"
#include "wire/catalog.h"
#include "wire/words.h"

static uint64_t key_of(const char *name)
{
    return name ? hash_text(name, strlen(name)) : UINT64_MAX;
}

static bool both(uint64_t values[2], uint64_t first, uint64_t second)
{
    values[0] = first;
    values[1] = second;
    return true;
}

static bool parse_number(const char *text, uint64_t *value, struct error *error)
{
    return number_parse(text, value) || FAIL(error, ERROR_INPUT, "'%s' is not a number", text);
}

static bool parse_address(const char *text, uint64_t *value, struct error *error)
{
    struct address address;
    if (!address_parse(&address, text, error))
        return false;
    *value = address_key(&address);
    return true;
}

static bool parse_class(const char *text, uint64_t *value, struct error *error)
{
    *value = key_of(SYNC_CLASS_NAME);
    return names_alike(text, SYNC_CLASS_NAME) || words_parse(WIRE_CLASS, text, value, error);
}

static bool parse_attribute(const char *text, uint64_t *value, struct error *error)
{
    if (number_parse(text, value))
        return true;
    *value = key_of(SYNC_ATTRIBUTE_NAME);
    if (names_alike(text, SYNC_ATTRIBUTE_NAME))
        return true;
    const struct class_info *info;
    const struct attribute *attribute = catalog_named(text, CLASS_SMP_LID, &info, error);
    *value = attribute ? key_of(attribute->layout->name) : 0;
    return attribute != NULL;
}

/* Each meaning shows in one byte of the status alone, in one of the classes that have their own. */
static bool parse_status(const char *text, uint64_t *value, struct error *error)
{
    struct nearest nearest = nearest_to(text);
    for (unsigned code = 0; code <= UINT8_MAX && !number_parse(text, value); code++) {
        const char *meanings[] = {status_words(CLASS_SA, code), status_words(CLASS_SA, code << 8),
                                  status_words(CLASS_DEVICE, code << 8)};
        for (size_t i = 0; i < COUNT_OF(meanings); i++) {
            *value = key_of(meanings[i]);
            if (names_alike(text, meanings[i]))
                return true;
            nearest_offer(&nearest, meanings[i]);
        }
    }
    return number_parse(text, value) ||
           FAIL(error, ERROR_INPUT, "'%s' is no status%s", text, nearest_hint(&nearest));
}

static bool parse_verdict(const char *text, uint64_t *value, struct error *error)
{
    for (*value = 0; *value < COUNT_OF(verdict_names); ++*value)
        if (names_alike(text, verdict_names[*value]))
            return true;
    return FAIL(error, ERROR_INPUT, "'%s' is none of good, bad and unchecked", text);
}

static bool parse_truth(const char *text, uint64_t *value, struct error *error)
{
    *value = names_alike(text, "true") || names_alike(text, "1");
    return *value || names_alike(text, "false") || names_alike(text, "0") ||
           FAIL(error, ERROR_INPUT, "'%s' is neither true nor false", text);
}

static bool find_number(const struct packet *packet, uint64_t values[2])
{
    return both(values, packet->wire.number, packet->wire.number);
}

static bool find_from(const struct packet *packet, uint64_t values[2])
{
    uint64_t key = address_key(&packet->from);
    return both(values, key, key);
}

static bool find_to(const struct packet *packet, uint64_t values[2])
{
    uint64_t key = address_key(&packet->to);
    return both(values, key, key);
}

static bool find_node(const struct packet *packet, uint64_t values[2])
{
    return both(values, address_key(&packet->from), address_key(&packet->to));
}

static bool find_class(const struct packet *packet, uint64_t values[2])
{
    const struct mad *mad = packet->wire.mad;
    return mad && both(values, mad_mgmt_class(mad), key_of(packet->message.class_name));
}

static bool find_attribute(const struct packet *packet, uint64_t values[2])
{
    const struct mad *mad = packet->wire.mad;
    return mad && both(values, mad_attribute(mad), key_of(packet->message.attribute_name));
}

static bool find_status(const struct packet *packet, uint64_t values[2])
{
    const struct mad *mad = packet->wire.mad;
    return mad && mad_is_response(mad) &&
           both(values, mad_result(mad),
                key_of(status_words(mad_mgmt_class(mad), mad_result(mad))));
}

static bool find_icrc(const struct packet *packet, uint64_t values[2])
{
    return both(values, packet->wire.icrc, packet->wire.icrc);
}

static bool find_vcrc(const struct packet *packet, uint64_t values[2])
{
    return packet->wire.lrh && both(values, packet->wire.vcrc, packet->wire.vcrc);
}

static bool find_faulty(const struct packet *packet, uint64_t values[2])
{
    bool is_faulty = dissection_is_faulty(&packet->wire);
    return both(values, is_faulty, is_faulty);
}

const struct fact packet_facts[] = {
    {"number", parse_number, find_number},
    {"from", parse_address, find_from},
    {"to", parse_address, find_to},
    {"node", parse_address, find_node},
    {"class", parse_class, find_class},
    {"attribute", parse_attribute, find_attribute},
    {"status", parse_status, find_status},
    {"icrc", parse_verdict, find_icrc},
    {"vcrc", parse_verdict, find_vcrc},
    {"faulty", parse_truth, find_faulty},
    {NULL, NULL, NULL},
};
