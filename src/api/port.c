#include "api/objects.h"
#include "transport/umad_port.h"

bool port_check_window(unsigned window, struct error *error)
{
    return window <= ENGINE_MAX_WINDOW ||
           FAIL(error, ERROR_INPUT, "a window holds at most %d requests", ENGINE_MAX_WINDOW);
}

ibw_port *public_port(struct mad_port *mad_port, unsigned window, ibw_sim *sim)
{
    ibw_port *port = NEW(ibw_port);
    port->port = mad_port;
    port->sim = sim;
    query_open(&port->query, mad_port, &(struct engine_options){.window = window});
    return port;
}

ibw_port *ibw_port_open(const char *adapter, unsigned number, unsigned window, ibw_error *error)
{
    struct error cause;
    struct umad_wish wish = {.adapter = adapter, .port = number};
    struct mad_port *port =
        port_check_window(window, &cause) ? umad_port_open(&wish, &cause) : NULL;
    if (port)
        return public_port(port, window, NULL);
    public_fail(error, &cause);
    return NULL;
}

void ibw_port_close(ibw_port *port)
{
    if (!port)
        return;
    port->query.manager = NULL;
    query_close(&port->query);
    port_drop_answers(port);
    port->port->ops->close(port->port);
    ibw_sim_free(port->sim);
    free(port);
}

/* An adapter's view comes from many sysfs files, so it is read only when there is reason to. */
struct query *port_query(ibw_port *port)
{
    struct query *query = &port->query;
    if (port->sim)
        query->manager = port->sim->waiter.manager;
    if (port->sim || port->view_is_stale)
        port->port->ops->view(port->port, &query->local);
    port->view_is_stale = false;
    return query;
}

bool port_fail(ibw_port *port, ibw_error *error, const struct error *cause)
{
    port->view_is_stale |= cause->kind != ERROR_INPUT;
    return public_fail(error, cause);
}

bool ibw_port_read_keys(ibw_port *port, const char *path, ibw_error *error)
{
    struct error cause;
    return keyring_read(&port->query.keys, path, &cause) || public_fail(error, &cause);
}

ibw_fabric *ibw_scan(ibw_port *port, ibw_error *error)
{
    struct error cause;
    port->view_is_stale = true;
    struct query *query = port_query(port);
    scan_free(&query->scan);
    query->scan = SCAN_EMPTY;
    query->has_scan = false;
    if (!query_scan(query, &cause)) {
        port_fail(port, error, &cause);
        return NULL;
    }
    struct scan copy;
    scan_copy(&copy, &query->scan);
    ibw_fabric *fabric = public_fabric(&copy.fabric);
    copy.fabric = FABRIC_EMPTY;
    scan_free(&copy);
    return fabric;
}
