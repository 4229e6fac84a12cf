/* The fabric that a command works on: the local adapter's, or an embedded simulation. */
#pragma once

#include "cli/command.h"
#include "cli/recording.h"
#include "fabric/load.h"
#include "query/query.h"
#include "sim/sim.h"

#define STOCK_NAME_MAP "/etc/rdma/ib-node-name-map"

struct connection {
    /* From the flags. */
    const char *source;
    const char *adapter;
    uint64_t port_number;
    uint64_t guid;
    uint64_t window;
    const char *name_map;
    const char *key_file;
    struct recording recording;

    struct mad_port *port;
    struct sim *sim; /* NULL on an adapter */
    struct fabric topology;
    struct mad_port *manager_port; /* of the embedded manager, or NULL */
    struct query query;            /* after connection_query */
};

/* `sm` passes no letter for the port, since OpenSM's -P names the partition file. */
/* clang-format off */
#define CONNECTION_FLAGS(connection, port_letter)                                                    \
    FLAG_STRING("fabric", 0, "FABRIC", "use a simulated copy: a topology file, or a shape",          \
                &(connection)->source),                                                              \
    FLAG_STRING("adapter", 'C', "NAME", "the local adapter, such as mlx5_0", &(connection)->adapter), \
    FLAG_NUMBER("port", port_letter, "NUMBER", "its port", &(connection)->port_number, 1, MAX_PORTS),  \
    FLAG_NUMBER("window", 0, "N", "in flight at once (64; monitor 32)", &(connection)->window, 1,       \
                ENGINE_MAX_WINDOW),                                                                  \
    RECORDING_FLAGS(&(connection)->recording, "record its own datagrams; - for a pipe")

#define KEYS_FLAG(connection)                                                                        \
    FLAG_STRING("keys", 0, "FILE", "M_Keys: a key, the manager's secret_file, or a guid2mkey",       \
                &(connection)->key_file)

/* For a command that uses connection_query. */
#define QUERY_FLAGS(connection)                                                                      \
    CONNECTION_FLAGS(connection, 'P'),                                                               \
    FLAG_STRING("node-name-map", 0, "FILE", "names for nodes (" STOCK_NAME_MAP ")",                  \
                &(connection)->name_map),                                                            \
    KEYS_FLAG(connection)
/* clang-format on */

bool connection_open(struct connection *connection, struct error *error);

/* Opens the connection and its query, with progress on a terminal. A simulated fabric is first
 * brought up if `needs_manager`. */
bool connection_query(struct connection *connection, bool needs_manager, struct error *error);

/* Embedded, or inside `ibweave sim`. */
bool connection_is_simulated(const struct connection *connection);

/* After either succeeded. */
void connection_close(struct connection *connection);

extern const struct load_notes notes_aloud;

/* Loads FABRIC, and says on standard error what the user should know about it. */
bool load_fabric_aloud(struct fabric *fabric, const char *source, struct error *error);
