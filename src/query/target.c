#include "query/target.h"

#include <stdio.h>

#include "fabric/find.h"
#include "query/records.h"
#include "scan/key_choice.h"

struct target target_of_port(struct query *query, uint32_t index)
{
    const struct fabric *fabric = &query->scan.fabric;
    const struct port *port = &fabric->ports.at[index];
    struct smp smp = {0};
    struct target target = {.lid = port_end(fabric, port)->lid, .port = port->number};
    target.m_key = key_for_attempt(&query->scan, index, false, 0);
    target.has_route = scan_route(&query->scan, index, false, 0, &smp);
    target.hops = mad_hop_count(smp_header(&smp));
    memcpy(target.route, smp_initial_path(&smp), sizeof target.route);
    return target;
}

static bool find_in_scan(struct query *query, const char *name, struct target *target,
                         struct error *error)
{
    struct found found;
    if (!query_scan(query, error) || !fabric_find(&query->scan.fabric, name, &found, error))
        return false;
    *target = target_of_port(query, found.end_port);
    target->port = found.port == NONE ? NONE : query->scan.fabric.ports.at[found.port].number;
    return true;
}

/* True if the SA has exactly one NodeRecord with the GUID in that component. */
static bool ask_sa(struct query *query, uint64_t guid, uint64_t component, struct target *target,
                   bool *sa_answers)
{
    struct record_request request = {
        .attribute = catalog_attribute(CLASS_SA, ATTR_NODE_RECORD),
        .method = METHOD_GET,
        .components = component,
    };
    struct node_info *wanted = node_record_edit_info((struct node_record *)request.record);
    node_info_set_node_guid(wanted, guid);
    node_info_set_port_guid(wanted, guid);

    struct buffer reply = {0};
    struct record_span span;
    *sa_answers = records_ask(&request, query, &reply, &span, &(struct error){0});
    if (span.count) {
        const struct node_record *record = (const void *)span.first;
        const struct node_info *info = node_record_info(record);
        target->lid = node_record_lid(record);
        if (target->port == NONE && node_info_node_type(info) != NODE_SWITCH)
            target->port = node_info_local_port_num(info);
    }
    buffer_free(&reply);
    return span.count;
}

static bool find_by_sa(struct query *query, uint64_t guid, struct target *target)
{
    bool sa_answers;
    return ask_sa(query, guid, COMPONENT_IN(node_record, info, node_info, port_guid), target,
                  &sa_answers) ||
           (sa_answers && ask_sa(query, guid, COMPONENT_IN(node_record, info, node_info, node_guid),
                                 target, &sa_answers));
}

/* False if the target shows its key to none of the keyring's guesses. */
static bool find_key(struct query *query, struct target *target, uint64_t guid)
{
    struct key_guesses guesses = keyring_guess(&query->keys, guid, 0);
    for (unsigned i = 0; i < guesses.count; i++) {
        struct port_info info;
        target->m_key = guesses.at[i];
        if (target_get(query, target, ATTR_PORT_INFO, 0, &info, sizeof info, &(struct error){0}) &&
            (port_info_m_key(&info) || !port_info_m_key_protect_bits(&info))) {
            target->m_key = port_info_m_key(&info);
            return true;
        }
    }
    return !query_has_keys(query);
}

static bool find_at_once(struct query *query, const struct locator *locator, struct target *target)
{
    *target = (struct target){.port = locator->port};
    if (locator->kind == LOCATOR_GUID)
        return find_by_sa(query, locator->value, target) && find_key(query, target, locator->value);
    if (locator->kind == LOCATOR_ROUTE) {
        target->has_route = true;
        target->hops = locator->hops;
        memcpy(target->route, locator->route, sizeof target->route);
        return find_key(query, target, locator->hops ? 0 : query->port->guid);
    }
    target->lid = (uint16_t)locator->value;
    return query->local.state >= PORT_ACTIVE && find_key(query, target, 0);
}

bool target_find(struct query *query, const char *name, struct target *target, struct error *error)
{
    struct locator locator;
    char lid[8];
    if (strcmp(name, TARGET_MANAGER) == 0) {
        if (!query_needs_lids(query, error))
            return false;
        snprintf(lid, sizeof lid, "%u", query->local.sm_lid);
        name = lid;
    }
    return (!query->has_scan && locator_parse(&locator, name) &&
            find_at_once(query, &locator, target)) ||
           find_in_scan(query, name, target, error);
}

bool target_needs_lid(struct query *query, struct target *target, struct error *error)
{
    struct port_info info;
    if (!query_needs_lids(query, error))
        return false;
    if (!target->lid && target->has_route) {
        if (!target_get(query, target, ATTR_PORT_INFO, 0, &info, sizeof info, error))
            return false;
        target->lid = port_info_lid(&info);
    }
    return target->lid || FAIL(error, ERROR_FAULT, "it has no LID: no manager has brought it up");
}

static void address_by_route(struct request *request, const struct target *target)
{
    mad_set_hop_count(&request->header, target->hops);
    memcpy(smp_edit_initial_path(&request->smp), target->route, sizeof target->route);
    smp_set_dr_slid(&request->smp, LID_PERMISSIVE);
    smp_set_dr_dlid(&request->smp, LID_PERMISSIVE);
    request->address.lid = LID_PERMISSIVE;
}

struct request *target_request(struct query *query, struct target *target,
                               const struct mad_agent *agent, unsigned method, unsigned attribute,
                               struct error *error)
{
    struct mad_agent used = *agent;
    bool is_smp = class_is_smp(agent->mgmt_class);
    if (is_smp)
        used.mgmt_class = target->has_route ? CLASS_SMP_DIRECTED : CLASS_SMP_LID;
    bool is_directed = used.mgmt_class == CLASS_SMP_DIRECTED;
    if ((!is_directed && !target_needs_lid(query, target, error)) ||
        !query_use(query, &used, error))
        return NULL;

    struct request *request =
        engine_new_request(query->engine, used.mgmt_class, used.class_version, method);
    mad_set_attribute(&request->header, attribute);
    if (is_smp)
        smp_set_m_key(&request->smp, target->m_key);
    if (is_directed)
        address_by_route(request, target);
    else
        request->address =
            is_smp ? (struct mad_address){.lid = target->lid} : query_address(query, target->lid);
    return request;
}

bool target_get(struct query *query, struct target *target, unsigned attribute, uint32_t modifier,
                void *data, size_t size, struct error *error)
{
    static const struct mad_agent agent = {CLASS_SMP_DIRECTED, SMP_CLASS_VERSION, false, 0, 0};
    struct request *request = target_request(query, target, &agent, METHOD_GET, attribute, error);
    if (!request)
        return false;
    mad_set_modifier(&request->header, modifier);
    struct buffer reply = {0};
    bool answered = query_call(query, request, &reply, error) == OUTCOME_ANSWERED;
    if (answered)
        memcpy(data, smp_data((const struct smp *)reply.bytes), size);
    buffer_free(&reply);
    return answered;
}
