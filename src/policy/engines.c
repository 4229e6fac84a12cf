#include "policy/engines.h"

#include <strings.h>

#include "base/line.h"
#include "base/nearest.h"
#include "base/sort.h"

#define ON_ONE_LANE ", free of credit loops on one lane, so paths need no SL of their own"
#define NOT_ADAPTIVE "; adaptive routing is not programmed, and must be off in the switches"

enum { MOST_ROOTS = 1 << 16 };

static const struct engine_name {
    const char *name;
    enum engine_wish wish;
    bool uses_roots;
    const char *remark; /* NULL for our own names */
} names[] = {
    {"auto", WISH_AUTO, true, NULL},
    {"tree", WISH_TREE, true, NULL},
    {"graph", WISH_GRAPH, false, NULL},
    {"ftree", WISH_AUTO, true, ""},
    {"updn", WISH_AUTO, true, ""},
    {"dnup", WISH_AUTO, false, ""},
    {"minhop", WISH_AUTO, false, ""},
    {"sssp", WISH_AUTO, false, ""},
    {"dor", WISH_AUTO, false, ""},
    {"pqft", WISH_AUTO, true, ""},
    {"lash", WISH_AUTO, false, ON_ONE_LANE},
    {"dfsssp", WISH_AUTO, false, ON_ONE_LANE},
    {"nue", WISH_AUTO, false, ON_ONE_LANE},
    {"torus-2QoS", WISH_AUTO, false, ON_ONE_LANE},
    {"ar_updn", WISH_AUTO, true, NOT_ADAPTIVE},
    {"ar_ftree", WISH_AUTO, true, NOT_ADAPTIVE},
    {"ar_minhop", WISH_AUTO, false, NOT_ADAPTIVE},
    {"ar_dor", WISH_AUTO, false, NOT_ADAPTIVE},
    {"ar_torus", WISH_AUTO, false, NOT_ADAPTIVE},
    {"dfp", WISH_AUTO, false, NOT_ADAPTIVE},
    {"dfp2", WISH_AUTO, false, NOT_ADAPTIVE},
    {"kdor-hc", WISH_AUTO, false, NOT_ADAPTIVE},
};

/* Ours route any fabric, so of several names only the first matters. */
static void choose(struct engines *engines, const struct engine_name *engine, struct notes *notes)
{
    engines->uses_roots |= engine->uses_roots;
    if (engines->own_is_named)
        return;
    engines->own_is_named = true;
    engines->own = engine->wish;
    if (engine->remark)
        NOTE(notes,
             "routing_engine %s maps to auto: the tree engine on a fat tree, else the graph "
             "engine%s",
             engine->name, engine->remark);
}

static bool take_name(struct engines *engines, const char *name, struct notes *notes,
                      struct error *error)
{
    if (strcasecmp(name, "file") == 0) {
        engines->from_file |= !engines->own_is_named;
        return true;
    }
    if (strcasecmp(name, "no_fallback") == 0)
        return engines->no_fallback = true;
    struct nearest nearest = nearest_to(name);
    nearest_offer(&nearest, "file");
    for (const struct engine_name *engine = names; engine < names + COUNT_OF(names); engine++) {
        if (strcasecmp(name, engine->name) == 0) {
            choose(engines, engine, notes);
            return true;
        }
        nearest_offer(&nearest, engine->name);
    }
    return FAIL(error, ERROR_INPUT, "there is no engine \"%.40s\"%s", name, nearest_hint(&nearest));
}

bool engines_read(struct engines *engines, const struct config *config, struct notes *notes,
                  struct error *error)
{
    const struct setting *setting = &config->routing_engine;
    char *list = alloc_printf("%s", setting->given ? setting->text : "");
    char *rest = list;
    bool valid = true;
    for (const char *name; valid && (name = line_word(&rest, ", \t"));)
        valid = take_name(engines, name, notes, error);
    free(list);
    if (valid && engines->from_file && !config->lfts_file.given)
        valid = FAIL(error, ERROR_INPUT, "the file engine needs lfts_file");
    /* OpenSM's default engine has no use for the file, but a flag is meant to have an effect. */
    engines->uses_roots |= config->root_guid_file.by_flag;
    return valid || setting_blame(setting, error);
}

/* Sites note the switch's name after its GUID. */
static bool take_root(void *context, char *line, struct error *error)
{
    struct engines *engines = context;
    const char *word = line_word(&line, " \t,;");
    uint64_t guid;
    if (!word)
        return true;
    if (!word_guid(word, &guid, error))
        return false;
    if (line && strncasecmp(line_trim(line), "0x", 2) == 0)
        return FAIL(error, ERROR_INPUT, "each GUID needs a line of its own");
    ARRAY_PUSH(engines->roots, guid);
    return engines->roots.count <= MOST_ROOTS ||
           FAIL(error, ERROR_INPUT, "more than the limit of %d roots", MOST_ROOTS);
}

bool roots_read(struct engines *engines, const char *path, struct error *error)
{
    if (!line_read_file(path, false, take_root, engines, error))
        return false;
    sort_numbers(engines->roots.at, engines->roots.count);
    return true;
}
