/* The calls that list and describe adapters. A simulated node has one, and is asked afresh each
 * time, as sysfs would be. */
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "shim/library.h"
#include "wire/subnet.h"

static void explain_once(const char *text, size_t length)
{
    static atomic_flag explained = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&explained))
        fprintf(stderr, "ibweave: %.*s\n", (int)length, text);
}

int shim_call_host(enum shim_call call, int port, struct shim_answer *answer, int *kept)
{
    static const char gone[] = "the simulation that this program belongs to cannot be reached";
    int connection = shim_connect();
    if (connection < 0) {
        if (connection != -EMFILE)
            explain_once(gone, sizeof gone - 1);
        return connection == -EMFILE ? connection : -ENODEV;
    }
    const char *host = getenv(SHIM_HOST_VARIABLE);
    struct shim_request request = {.call = call, .number = (uint32_t)port};
    snprintf(request.text, sizeof request.text, "%s", host ? host : "");
    int result = shim_call(connection, &request, strlen(request.text), answer);
    if (result < 0 && answer->length)
        explain_once(answer->body, answer->length);
    if (result >= 0 && kept)
        *kept = connection;
    else
        close(connection);
    return result;
}

static int describe(const char *ca_name, struct shim_adapter *adapter)
{
    if (ca_name && strcmp(ca_name, SHIM_ADAPTER_NAME) != 0)
        return shim_fail(ENODEV, ENODEV);
    struct shim_answer answer = {.body = adapter, .room = sizeof *adapter};
    int result = shim_call_host(SHIM_DESCRIBE, 0, &answer, NULL);
    return result < 0 ? shim_fail(-result, -result) : 0;
}

static int merit(const umad_port_t *port)
{
    return (port->phys_state != PHYS_DISABLED) + (port->phys_state == PHYS_LINK_UP) +
           (port->state == PORT_ACTIVE);
}

static int best_port(const struct shim_adapter *adapter, int wanted)
{
    if (adapter->attributes.node_type == NODE_SWITCH)
        return 0;
    if (wanted)
        return wanted > 0 && wanted < UMAD_CA_MAX_PORTS && adapter->ports[wanted].present ? wanted
                                                                                          : -EINVAL;
    int best = -ENODEV;
    for (int number = 1; number < UMAD_CA_MAX_PORTS; number++) {
        const struct shim_port *port = &adapter->ports[number];
        if (port->present &&
            (best < 0 || merit(&port->attributes) > merit(&adapter->ports[best].attributes)))
            best = number;
    }
    return best;
}

int shim_choose_port(const char *ca_name, int port)
{
    struct shim_adapter adapter;
    int result = describe(ca_name, &adapter);
    return result < 0 ? result : best_port(&adapter, port);
}

static bool has_adapter(void)
{
    return shim_choose_port(NULL, 0) >= 0;
}

int umad_init(void)
{
    return 0;
}

int umad_done(void)
{
    return 0;
}

int umad_get_cas_names(char cas[][UMAD_CA_NAME_LEN], int max)
{
    if (!has_adapter())
        return -1;
    if (max < 1)
        return 0;
    snprintf(cas[0], UMAD_CA_NAME_LEN, SHIM_ADAPTER_NAME);
    return 1;
}

struct umad_device_node *umad_get_ca_device_list(void)
{
    struct umad_device_node *node = has_adapter() ? calloc(1, sizeof *node) : NULL;
    if (node)
        node->ca_name = SHIM_ADAPTER_NAME;
    return node;
}

void umad_free_ca_device_list(struct umad_device_node *head)
{
    for (struct umad_device_node *next; head; head = next) {
        next = head->next;
        free(head);
    }
}

int umad_sort_ca_device_list(struct umad_device_node **head, size_t size)
{
    (void)size;
    struct umad_device_node *unsorted = *head;
    *head = NULL;
    for (struct umad_device_node *node; (node = unsorted);) {
        unsorted = node->next;
        struct umad_device_node **link = head;
        while (*link && strcmp((*link)->ca_name, node->ca_name) <= 0)
            link = &(*link)->next;
        node->next = *link;
        *link = node;
    }
    return 0;
}

static int copy_port(const struct shim_port *from, umad_port_t *port)
{
    *port = from->attributes;
    port->pkeys = malloc(sizeof from->pkeys);
    if (!port->pkeys)
        return -ENOMEM;
    memcpy(port->pkeys, from->pkeys, sizeof from->pkeys);
    return 0;
}

int umad_get_port(const char *ca_name, int portnum, umad_port_t *port)
{
    struct shim_adapter adapter;
    int result = describe(ca_name, &adapter);
    if (result < 0)
        return result;
    int number = best_port(&adapter, portnum);
    return number < 0 ? -EIO : copy_port(&adapter.ports[number], port);
}

int umad_release_port(umad_port_t *port)
{
    if (!port)
        return -ENODEV;
    free(port->pkeys);
    port->pkeys = NULL;
    port->pkeys_size = 0;
    return 0;
}

int umad_get_ca(const char *ca_name, umad_ca_t *ca)
{
    struct shim_adapter adapter;
    int result = describe(ca_name, &adapter);
    if (result < 0)
        return result;
    *ca = adapter.attributes;
    for (int number = 0; number < UMAD_CA_MAX_PORTS; number++) {
        if (!adapter.ports[number].present)
            continue;
        ca->ports[number] = malloc(sizeof(umad_port_t));
        if (!ca->ports[number] || copy_port(&adapter.ports[number], ca->ports[number]) < 0) {
            umad_release_ca(ca);
            return -ENOMEM;
        }
    }
    return 0;
}

int umad_release_ca(umad_ca_t *ca)
{
    if (!ca)
        return -ENODEV;
    for (int number = 0; number <= ca->numports; number++) {
        umad_release_port(ca->ports[number]);
        free(ca->ports[number]);
        ca->ports[number] = NULL;
    }
    return 0;
}

int umad_get_ca_portguids(const char *ca_name, __be64 *portguids, int max)
{
    struct shim_adapter adapter;
    int result = describe(ca_name, &adapter);
    if (result < 0 || !portguids)
        return result;
    int count = adapter.attributes.numports + 1;
    if (count > max)
        return -ENOMEM;
    for (int number = 0; number < count; number++)
        portguids[number] = adapter.ports[number].attributes.port_guid;
    return count;
}

int umad_get_issm_path(const char *ca_name, int portnum, char path[], int max)
{
    int number = shim_choose_port(ca_name, portnum);
    if (number < 0)
        return number;
    char text[PATH_MAX];
    struct shim_answer answer = {.body = text, .room = sizeof text};
    int result = shim_call_host(SHIM_ISSM, number, &answer, NULL);
    if (result < 0)
        return result;
    snprintf(path, (size_t)max, "%.*s", (int)answer.length, text);
    return 0;
}

/* A simulated adapter has both queue pairs, so it is its own partner. */
int umad_get_smi_gsi_pair_by_ca_name(const char *name, uint8_t portnum, struct umad_ca_pair *pair,
                                     unsigned enforce_smi)
{
    (void)enforce_smi;
    if (!pair)
        return -1;
    int number = shim_choose_port(name, portnum);
    if (number < 0) {
        *pair = (struct umad_ca_pair){0};
        return 1;
    }
    *pair = (struct umad_ca_pair){SHIM_ADAPTER_NAME, (uint32_t)number, SHIM_ADAPTER_NAME,
                                  (uint32_t)number};
    return 0;
}

int umad_get_smi_gsi_pairs(struct umad_ca_pair pairs[], size_t max)
{
    memset(pairs, 0, max * sizeof *pairs);
    return max && umad_get_smi_gsi_pair_by_ca_name(NULL, 0, pairs, 0) == 0;
}
