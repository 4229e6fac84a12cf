/* Times the subnet administrator alone on PathRecord queries between random hosts: path_cost FABRIC
 * Prints nanoseconds a query, from its arrival to its reply. */
#include <stdio.h>

#include "base/clock.h"
#include "base/random.h"
#include "fabric/lids.h"
#include "fabric/load.h"
#include "route/route.h"
#include "sa/sa.h"

enum { QUERIES = 2000000, BATCH = 32, IPOIB_PATH_MASK = 0x340c };

static unsigned answered;

static int take_reply(struct mad_port *port, const struct datagram *reply, unsigned timeout_ms)
{
    (void)port, (void)timeout_ms;
    answered += mad_status(reply->mad) == 0;
    return 0;
}

static void write_query(struct sa_mad *query, uint64_t from, uint64_t to)
{
    struct mad *header = sa_mad_edit_header(query);
    struct path_record *path = (struct path_record *)sa_mad_edit_data(query);
    mad_set_base_version(header, MAD_BASE_VERSION);
    mad_set_mgmt_class(header, CLASS_SA);
    mad_set_class_version(header, SA_CLASS_VERSION);
    mad_set_method(header, METHOD_GET);
    mad_set_attribute(header, ATTR_PATH_RECORD);
    sa_mad_set_component_mask(query, IPOIB_PATH_MASK);
    gid_set_prefix(path_record_edit_sgid(path), DEFAULT_SUBNET_PREFIX);
    gid_set_prefix(path_record_edit_dgid(path), DEFAULT_SUBNET_PREFIX);
    gid_set_guid(path_record_edit_sgid(path), from);
    gid_set_guid(path_record_edit_dgid(path), to);
    path_record_set_numb_path(path, 1);
    path_record_set_p_key(path, PKEY_DEFAULT);
}

static uint64_t time_queries(struct sa *sa, const struct fabric *fabric)
{
    ARRAY(struct lid_entry) hosts = {0};
    FOR_EACH (port, fabric->ports)
        if (port->lid && port->number)
            ARRAY_PUSH(hosts, (struct lid_entry){.guid = port->guid, .lid = port->lid});
    struct random random = {1};
    struct sa_mad queries[BATCH] = {0};
    uint16_t askers[BATCH];
    uint64_t spent = 0;
    for (unsigned round = 0; hosts.count && round < QUERIES / BATCH; round++) {
        for (unsigned i = 0; i < BATCH; i++) {
            const struct lid_entry *from = &hosts.at[random_below(&random, hosts.count)];
            write_query(&queries[i], from->guid, hosts.at[random_below(&random, hosts.count)].guid);
            askers[i] = from->lid;
        }
        uint64_t began = clock_now();
        for (unsigned i = 0; i < BATCH; i++)
            sa_receive(
                sa,
                &(struct datagram){
                    {.lid = askers[i], .qp = 1}, sa_mad_header(&queries[i]), MAD_SIZE, false},
                began);
        sa_run(sa, began, SA_EFFORT_FULL);
        spent += clock_now() - began;
    }
    ARRAY_FREE(hosts);
    return spent;
}

int main(int argc, char **argv)
{
    static struct fabric fabric;
    static struct lid_book book;
    static struct lid_plan plan;
    static struct routing routing;
    struct error error = {.text = "usage: path_cost FABRIC"};
    if (argc != 2 || !fabric_load(&fabric, argv[1], NULL, &error) ||
        !lids_assign(&fabric, &book, &(struct lid_options){0}, &plan, &error) ||
        !route_fabric(&fabric, &(struct route_options){0}, &routing, &error)) {
        fprintf(stderr, "%s\n", error.text);
        return 2;
    }
    FOR_EACH (port, fabric.ports) {
        port->has_info = true;
        port_info_set_mtu_cap(&port->info, MTU_4096);
        port_info_set_neighbor_mtu(&port->info, MTU_4096);
    }
    struct mad_port port = {.ops = &(struct mad_port_ops){.send = take_reply}};
    struct sa *sa = sa_create(&port, &(struct sa_ops){0}, NULL);
    struct applied_policy *policy = applied_policy_create(policy_defaults(), &fabric, NULL, false);
    sa_publish(sa,
               &(struct sa_snapshot){&fabric, &routing.tables, policy, DEFAULT_SUBNET_PREFIX, 0},
               clock_now());
    printf("%.0f\n", (double)time_queries(sa, &fabric) / QUERIES);
    sa_destroy(sa);
    return answered == QUERIES ? 0 : 1;
}
