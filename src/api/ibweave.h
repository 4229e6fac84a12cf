/* libibweave: InfiniBand management datagrams, scans, proved routes and a simulated fabric.
 *
 * A function that can fail takes `ibw_error *` last, which may be NULL, and returns false or NULL.
 * Nothing prints or exits; running out of memory aborts the process. Objects that were made from
 * one another belong to one thread at a time. They may be freed in any order, and freeing NULL does
 * nothing. Within a major version, functions and constants are only ever added. */
#ifndef IBWEAVE_H
#define IBWEAVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define IBW_VERSION_MAJOR 0
#define IBW_VERSION_MINOR 1
#define IBW_VERSION_PATCH 0

/* Of the library that is running, such as "0.1.0". */
const char *ibw_version(void);

enum ibw_error_kind {
    IBW_FAULT = 1,      /* the fabric refused, was silent, or is unsound */
    IBW_INPUT = 2,      /* a bad argument or file */
    IBW_UNREACHABLE = 3 /* no fabric could be reached */
};

typedef struct ibw_error {
    enum ibw_error_kind kind;
    char text[1024]; /* one line, safe to show on a terminal */
} ibw_error;

typedef struct ibw_attr ibw_attr;
typedef struct ibw_fabric ibw_fabric;
typedef struct ibw_routes ibw_routes;
typedef struct ibw_port ibw_port;
typedef struct ibw_sim ibw_sim;

/* Attributes. Names are those that `ibweave get` lists: "PortInfo", "port_state", "p_key.3". */

/* The name of each attribute in turn, in a string to free(); NULL past the last. */
char *ibw_attr_list(size_t index);

/* All zeros. */
ibw_attr *ibw_attr_new(const char *name, ibw_error *error);
/* From the attribute's own bytes, without a datagram's header. More than its size are ignored. */
ibw_attr *ibw_attr_decode(const char *name, const void *bytes, size_t size, ibw_error *error);
void ibw_attr_free(ibw_attr *attr);

/* As on the wire. The bytes last until the attribute is changed or freed. */
const void *ibw_attr_encode(const ibw_attr *attr, size_t *size);

/* For a field that is a number of up to 64 bits. */
bool ibw_attr_get(const ibw_attr *attr, const char *field, uint64_t *value, ibw_error *error);
bool ibw_attr_set(ibw_attr *attr, const char *field, uint64_t value, ibw_error *error);

/* For any field: "port_state=Active", "dgid=fe80::1", "p_key=0xffff,0x8001". */
bool ibw_attr_assign(ibw_attr *attr, const char *assignment, ibw_error *error);

enum ibw_format_flags { IBW_JSON = 1, IBW_SHOW_KEYS = 2 };

/* The value of one field, or with NULL all fields, as `ibweave get` shows them. To free(). */
char *ibw_attr_format(const ibw_attr *attr, const char *field, unsigned flags, ibw_error *error);

/* Fabrics: snapshots of nodes, counted from 0, and their numbered ports. Asking about a node or a
 * port that is not there gives 0, NULL or false. */

/* A file that ibnetdiscover wrote, an ibsim net file, or a shape such as "fattree3:16". */
ibw_fabric *ibw_fabric_load(const char *source, ibw_error *error);
void ibw_fabric_free(ibw_fabric *fabric);

size_t ibw_fabric_nodes(const ibw_fabric *fabric);
/* By description, host name, GUID, LID or directed route. */
bool ibw_fabric_find(const ibw_fabric *fabric, const char *name, size_t *node, ibw_error *error);

enum ibw_node_type { IBW_ADAPTER = 1, IBW_SWITCH = 2, IBW_ROUTER = 3 };

unsigned ibw_node_type(const ibw_fabric *fabric, size_t node);
uint64_t ibw_node_guid(const ibw_fabric *fabric, size_t node);
/* As the node gave it: any bytes that its owner chose. It lasts as long as the fabric. */
const char *ibw_node_description(const ibw_fabric *fabric, size_t node);
/* The number of its last port. */
unsigned ibw_node_ports(const ibw_fabric *fabric, size_t node);
/* All ports of a switch have the same LID. */
uint16_t ibw_node_lid(const ibw_fabric *fabric, size_t node, unsigned number);

/* False where there is no link. */
bool ibw_link_peer(const ibw_fabric *fabric, size_t node, unsigned number, size_t *peer_node,
                   unsigned *peer_number);
uint32_t ibw_link_megabits(const ibw_fabric *fabric, size_t node, unsigned number);

/* Routes: the forwarding tables of a fabric's switches. */

enum { IBW_NO_ROUTE = 255 };

/* Gives a LID to each port of the fabric that lacks one, then plans tables and proves them.
 * `engine` is "tree", "graph", or NULL to choose. */
ibw_routes *ibw_routes_plan(ibw_fabric *fabric, const char *engine, ibw_error *error);
/* What dump_fts or OpenSM wrote, unproved. A fabric with no LIDs takes the file's. */
ibw_routes *ibw_routes_load(ibw_fabric *fabric, const char *path, ibw_error *error);
/* Scans, and reads what the switches hold now, unproved. */
ibw_routes *ibw_routes_scan(ibw_port *port, ibw_error *error);
void ibw_routes_free(ibw_routes *routes);

/* It lasts as long as the routes. */
const ibw_fabric *ibw_routes_fabric(const ibw_routes *routes);

/* The port by which a switch sends a LID on, or IBW_NO_ROUTE. Setting it changes no switch. */
unsigned ibw_routes_get(const ibw_routes *routes, size_t node, uint16_t lid);
bool ibw_routes_set(ibw_routes *routes, size_t node, uint16_t lid, unsigned number,
                    ibw_error *error);

/* True if every LID reaches every other that the cables allow, with no credit loop on one lane.
 * Otherwise the error names a route that breaks, or the loop. */
bool ibw_routes_prove(const ibw_routes *routes, ibw_error *error);

/* Ports: where requests are sent from. A TARGET is named as for `ibweave get`, and WORDS is NULL or
 * a list of FIELD=VALUE that ends with NULL. */

/* NULL and 0 choose the first Active port. `window` requests may be in flight; 0 for 64. */
ibw_port *ibw_port_open(const char *adapter, unsigned number, unsigned window, ibw_error *error);
/* Requests that are still to be heard are dropped. */
void ibw_port_close(ibw_port *port);

/* M_Keys, from what `ibweave --keys` takes. */
bool ibw_port_read_keys(ibw_port *port, const char *path, ibw_error *error);

/* The fabric as it is now, without what does not answer. It needs no subnet manager. */
ibw_fabric *ibw_scan(ibw_port *port, ibw_error *error);

/* The words select what is read, as "block=2" does. */
ibw_attr *ibw_get(ibw_port *port, const char *attribute, const char *target,
                  const char *const *words, ibw_error *error);
/* Changes those fields and no others, and returns what the device then holds. It refuses a change
 * that would cut its own path. */
ibw_attr *ibw_set(ibw_port *port, const char *attribute, const char *target,
                  const char *const *words, ibw_error *error);

/* Exactly one of `attr` and `error` is not NULL, and it lasts for the call. */
typedef void ibw_listener(void *context, const ibw_attr *attr, const ibw_error *error);

/* Queues a Get for port `number` of a node of the port's latest scan; 0 stands for the node. */
bool ibw_submit(ibw_port *port, const char *attribute, uint64_t node_guid, unsigned number,
                const char *const *words, ibw_listener *listener, void *context, ibw_error *error);
/* Sends what is queued, within the window, until each listener has been called once. Listeners run
 * nowhere else. They may use the port, but not close it. */
void ibw_wait(ibw_port *port);

/* Asks the subnet administrator, and calls the listener with each record that matches. */
bool ibw_records(ibw_port *port, const char *record, const char *const *words,
                 ibw_listener *listener, void *context, ibw_error *error);

/* The simulator. It runs inside calls on it and on its ports, and in between it stands still. */

/* A copy of the fabric, just powered on. The seed decides all that is random. */
ibw_sim *ibw_sim_new(ibw_fabric *fabric, uint64_t seed);
void ibw_sim_free(ibw_sim *sim);

/* As ibw_port_open, on the named node, or with NULL on the first host. */
ibw_port *ibw_sim_port(ibw_sim *sim, const char *node, unsigned window, ibw_error *error);

/* As for `ibweave fault`: "cut leaf03:8", "loss 1". */
bool ibw_sim_fault(ibw_sim *sim, const char *fault, ibw_error *error);

/* Starts a subnet manager on the first host, unless it runs already, and returns once that has
 * swept the whole fabric and mended what it can. */
bool ibw_sim_manage(ibw_sim *sim, ibw_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
