#include "cli/connection.h"

#include <inttypes.h>
#include <sched.h>
#include <unistd.h>

#include "capture/recording_port.h"
#include "fabric/find.h"
#include "fabric/load.h"
#include "sm/manager.h"
#include "transport/umad_port.h"

static void say_note(void *context, const char *text)
{
    (void)context;
    say("%s", text);
}

const struct load_notes notes_aloud = {.note = say_note};

bool load_fabric_aloud(struct fabric *fabric, const char *source, struct error *error)
{
    return fabric_load(fabric, source, &notes_aloud, error);
}

static bool open_adapter(struct connection *connection, struct error *error)
{
    /* Otherwise each reply wakes the receiving thread in place of the one that is sending. */
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    struct umad_wish wish = {connection->adapter, (unsigned)connection->port_number,
                             connection->guid};
    connection->port = umad_port_open(&wish, error);
    if (connection->port)
        return true;
    struct error cause = *error;
    return FAIL(error, cause.kind,
                "%s. To try it on a simulated fabric, add --fabric fattree3:16, or --fabric FILE "
                "with what ibnetdiscover wrote",
                cause.text);
}

static uint32_t simulated_seat(const struct connection *connection, struct error *error)
{
    const struct fabric *fabric = &connection->topology;
    const char *host = getenv("SIM_HOST");
    uint32_t port = fabric->origin;
    if (connection->guid && (port = guid_map_get(&fabric->port_by_guid, connection->guid)) == NONE)
        error_set(error, ERROR_INPUT, "%s has no port 0x%016" PRIx64, connection->source,
                  connection->guid);
    else if (!connection->guid && host && *host &&
             (port = fabric_find_end_port(fabric, host, error)) == NONE)
        error_prefix(error, "SIM_HOST");
    return port;
}

static bool open_simulated(struct connection *connection, struct error *error)
{
    if (connection->adapter || connection->port_number)
        return FAIL(error, ERROR_INPUT,
                    "--fabric uses no local adapter; SIM_HOST=NODE[:PORT] chooses the place in it");
    if (!load_fabric_aloud(&connection->topology, connection->source, error))
        return false;
    uint32_t seat = simulated_seat(connection, error);
    if (seat == NONE) {
        fabric_free(&connection->topology);
        return false;
    }
    connection->sim = sim_create(&connection->topology, &(struct sim_options){0});
    connection->port = sim_open_port(connection->sim, seat);
    return true;
}

bool connection_open(struct connection *connection, struct error *error)
{
    if (!(connection->source ? open_simulated : open_adapter)(connection, error))
        return false;
    if (!recording_start(&connection->recording, error)) {
        connection_close(connection);
        return false;
    }
    if (connection->recording.recorder)
        connection->port = recording_port_open(connection->port, connection->recording.recorder);
    return true;
}

static void show_progress(void *context, uint64_t datagrams)
{
    (void)context;
    progress("asking the fabric: %" PRIu64 " datagrams so far", datagrams);
}

/* This machine's names are for this machine's fabric. */
static bool read_names(struct connection *connection, struct error *error)
{
    const char *path = connection->name_map;
    if (!path && !connection_is_simulated(connection) && access(STOCK_NAME_MAP, F_OK) == 0)
        path = STOCK_NAME_MAP;
    return !path || name_map_read(&connection->query.names, path, error);
}

static bool embed_manager(struct connection *connection, struct error *error)
{
    connection->manager_port = sim_open_port(connection->sim, connection->topology.origin);
    return query_embed_manager(&connection->query, connection->manager_port, &MANAGER_DEFAULTS,
                               error);
}

bool connection_query(struct connection *connection, bool needs_manager, struct error *error)
{
    if (!connection_open(connection, error))
        return false;
    struct engine_options options = {.window = (unsigned)connection->window};
    query_open(&connection->query, connection->port, &options);
    connection->query.on_progress = show_progress;
    if (read_names(connection, error) &&
        (!connection->key_file ||
         keyring_read(&connection->query.keys, connection->key_file, error)) &&
        (!connection->sim || !needs_manager || embed_manager(connection, error)))
        return true;
    connection_close(connection);
    return false;
}

bool connection_is_simulated(const struct connection *connection)
{
    return connection->source || getenv("IBWEAVE_SIM");
}

void connection_close(struct connection *connection)
{
    progress_end();
    if (connection->query.port)
        query_close(&connection->query);
    if (connection->manager_port)
        connection->manager_port->ops->close(connection->manager_port);
    connection->port->ops->close(connection->port);
    if (connection->sim) {
        sim_destroy(connection->sim);
        fabric_free(&connection->topology);
    }
    recording_finish(&connection->recording);
}
