#include <errno.h>
#include <unistd.h>

#include "base/file_replace.h"
#include "cli/connection.h"
#include "cli/route_report.h"
#include "fabric/lids.h"
#include "fabric/name_map.h"
#include "fabric/names.h"
#include "policy/engines.h"

#define TABLES_NAME "opensm-lfts.dump"

enum { UNSET = LMC_MAX + 1 };

struct session {
    const char *source;
    ARRAY(const char *) without;
    const char *folder;
    const char *tables_path;
    const char *roots_path;
    const char *names_path;
    uint64_t lmc;
    bool json;

    struct fabric fabric;
    struct name_map names;
    struct engines engines;
    struct table_file given;
    struct study_question question;
    struct study study;
};

static bool take_without(const struct flag *flag, const char *text, struct error *error)
{
    (void)error;
    struct session *session = flag->target;
    ARRAY_PUSH(session->without, text);
    return true;
}

static bool take_engine(const struct flag *flag, const char *text, struct error *error)
{
    return route_engine_parse(text, flag->target, error);
}

static void parse(struct session *session, int argc, char **argv)
{
    const struct flag flags[] = {
        {"without", 0, "WHAT", "take away a node, or the link at NODE:PORT; may be repeated",
         take_without, session, 0, 0},
        FLAG_STRING("tables", 0, "PATH", "prove and score these tables too: a file or a folder",
                    &session->tables_path),
        FLAG_STRING("out", 0, "DIR", "write our tables to DIR/" TABLES_NAME, &session->folder),
        {"engine", 0, "NAME", "auto (default), tree or graph", take_engine,
         &session->question.options.engine, 0, 0},
        FLAG_STRING("root_guid_file", 'a', "FILE", "the top of the tree (default: found)",
                    &session->roots_path),
        FLAG_NUMBER("lmc", 'l', "N", "give each adapter port 2^N LIDs (default: as found)",
                    &session->lmc, 0, LMC_MAX),
        FLAG_STRING("node-name-map", 0, "FILE", "names for nodes", &session->names_path),
        FLAG_JSON(&session->json),
        FLAGS_END,
    };
    session->source = command_parse(&command_route, flags, argc, argv, 1, 1).at[0];
}

static bool read_inputs(struct session *session, struct error *error)
{
    if (!load_fabric_aloud(&session->fabric, session->source, error) ||
        (session->names_path && !name_map_read(&session->names, session->names_path, error)) ||
        (session->roots_path && !roots_read(&session->engines, session->roots_path, error)) ||
        (session->tables_path && !table_file_read(&session->given, session->tables_path, error)))
        return false;
    name_map_apply(&session->names, &session->fabric);
    session->question.options.roots = session->engines.roots.at;
    session->question.options.root_count = session->engines.roots.count;
    session->question.given = session->tables_path ? &session->given : NULL;
    return true;
}

/* Ports keep the LIDs that the topology gives them, or else those in the given tables. */
static bool assign_lids(struct session *session, struct error *error)
{
    if (session->tables_path && !fabric_top_lid(&session->fabric))
        table_file_lend_lids(&session->given, &session->fabric);
    return lids_fill(&session->fabric, session->lmc == UNSET ? LMC_AS_FOUND : (int)session->lmc,
                     error);
}

static bool find_part(const struct fabric *fabric, const char *name, struct found *part,
                      struct error *error)
{
    if (!fabric_find(fabric, name, part, error))
        return false;
    const struct port *port = part->port == NONE ? NULL : &fabric->ports.at[part->port];
    if (port && !port->number)
        part->port = NONE;
    else if (port && port->peer == NONE)
        return FAIL(error, ERROR_INPUT, "%s has no link", port_name(fabric, port).text);
    return true;
}

static bool find_parts(struct session *session, struct error *error)
{
    FOR_EACH (name, session->without) {
        struct found part;
        if (!find_part(&session->fabric, *name, &part, error)) {
            error_prefix(error, "--without");
            return false;
        }
        ARRAY_PUSH(session->question.without, part);
    }
    return true;
}

/* Under another name until it is whole, as a manager may be about to load it. */
static bool write_tables(const struct session *session, struct error *error)
{
    const struct verdict *ours = study_ours(&session->study);
    if (ours->flaw.kind)
        return FAIL(error, ERROR_FAULT, "the tables failed their proof and were not written");
    char *path = alloc_printf("%s/" TABLES_NAME, session->folder);
    char *draft = alloc_printf("%s.new", path);
    FILE *stream = fopen(draft, "we");
    bool written = false;
    if (stream) {
        table_file_write(stream, &session->fabric, &ours->routing.tables);
        written = !ferror(stream);
        written = fclose(stream) == 0 && written && rename(draft, path) == 0;
    }
    if (!written) {
        error_set(error, ERROR_FAULT, "writing %s: %s", path, strerror(errno));
        unlink(draft);
    }
    free(path);
    free(draft);
    return written;
}

static int report(const struct session *session)
{
    const struct study *study = &session->study;
    bool has_faults = study->cut_off.count > 0;
    for (enum study_case i = 0; i < STUDY_CASES; i++)
        has_faults |= study->verdicts[i].flaw.kind != ERROR_NONE;
    struct out *out = report_open(session->json);
    out_object(out, NULL);
    route_report(out, &session->fabric, study);
    out_end(out);
    return report_close(out, has_faults ? ERROR_FAULT : 0);
}

static int run(int argc, char **argv)
{
    struct session session = {.lmc = UNSET, .fabric = FABRIC_EMPTY};
    struct error error;
    parse(&session, argc, argv);
    bool is_studied = read_inputs(&session, &error) && assign_lids(&session, &error) &&
                      find_parts(&session, &error) &&
                      (!session.folder || folder_create(session.folder, &error)) &&
                      study_run(&session.study, &session.fabric, &session.question, &error);
    int status = is_studied ? report(&session) : complain(&error);
    if (is_studied && session.folder && !write_tables(&session, &error))
        status = complain(&error);
    study_free(&session.study);
    table_file_free(&session.given);
    name_map_free(&session.names);
    fabric_free(&session.fabric);
    ARRAY_FREE(session.engines.roots);
    ARRAY_FREE(session.question.without);
    ARRAY_FREE(session.without);
    return status;
}

const struct command command_route = {
    .name = "route",
    .arguments = "FABRIC [--without WHAT]... [--tables PATH] [--out DIR]",
    .summary = "Route a fabric offline, prove and score the tables, and try out faults",
    .details =
        "FABRIC is a topology file, or a shape such as fattree3:16. --tables reads the output "
        "of\ndump_fts or ibroute, or an " TABLES_NAME "; --out is for OpenSM's file engine.\n"
        "Exit status: 0 all is well, 1 something is cut off, lost or in a loop, 2 bad input.",
    .example = "ibweave route fattree3:16 --without pod00-leaf00:9 --without core0003",
    .run = run,
};
