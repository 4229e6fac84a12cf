/* PathRecord and MultiPathRecord. */
#include "sa/capacity.h"
#include "sa/groups.h"
#include "sa/query.h"

#define PATH(name) COMPONENT(path_record, name)
#define MULTIPATH(name) COMPONENT(multipath_record, name)

enum { MOST_PAIRS = 1 << 20, MOST_PATHS_ASKED = 127, WORK_PER_PATH = 2 };

/* Paths that share no LID with a better one come first. */
enum { PREFERENCE_APART = 0, PREFERENCE_OVERLAPPING = 2 };

/* Where the rows that both records have lie in a PathRecord. */
enum { QUALITIES_OFFSET = 44, QUALITIES_SIZE = 13, QUALITIES_COMPONENTS = 16 };

struct lid_pair {
    uint16_t source, destination;
    uint8_t preference;
};

static unsigned lid_bits(const struct path_end *end)
{
    return end->lid ? 0 : end->end->lmc;
}

/* Pairs of equal offsets first, then all the others in order. False when there are no more. */
static bool nth_lid_pair(const struct path_end *source, const struct path_end *destination,
                         unsigned n, struct lid_pair *pair)
{
    unsigned rows = 1U << lid_bits(source), columns = 1U << lid_bits(destination);
    unsigned diagonal = rows < columns ? rows : columns;
    unsigned row = n, column = n;
    if (n >= rows * columns)
        return false;
    if (n >= diagonal * columns) {
        row = n >> lid_bits(destination);
        column = n - row * columns;
    } else if (n >= diagonal && columns > 1) {
        row = (n - diagonal) / (columns - 1);
        column = (n - diagonal) % (columns - 1);
        column += column >= row;
    }
    *pair = (struct lid_pair){
        .source = source->lid ? source->lid : (uint16_t)(source->end->lid + row),
        .destination =
            destination->lid ? destination->lid : (uint16_t)(destination->end->lid + column),
        .preference = n < diagonal ? PREFERENCE_APART : PREFERENCE_OVERLAPPING,
    };
    return true;
}

static bool settle_terms(const struct query *query, const struct end *source,
                         const struct end *destination, struct path_terms *terms)
{
    const struct view *view = query->view;
    const struct path_record *wanted = &query->paths.wanted;
    struct qos_query asked = {
        .source = source->port,
        .destination = destination->port,
        .service_id = path_record_service_id(wanted),
        .qos_class = path_record_qos_class(wanted),
        .pkey = query_has(query, PATH(p_key)) ? path_record_p_key(wanted) : 0,
        .has_service_id = query_has(query, PATH(service_id)),
        .has_qos_class = query_has(query, PATH(qos_class)),
    };
    if (!view_sees(view, query->asker, source) || !view_sees(view, query->asker, destination) ||
        (query_has(query, PATH(p_key)) && !(asked.pkey & PKEY_BASE)) ||
        !applied_policy_path(view->policy, &asked, terms))
        return false;
    if (!query_has(query, PATH(sl)))
        return true;
    bool allowed = !terms->sl_is_fixed || terms->sl == path_record_sl(wanted);
    terms->sl = path_record_sl(wanted);
    return allowed;
}

/* A value counts only together with its selector. */
#define SELECTED(query, name, format, best)                                               \
    (query_has(query, PATH(name) | PATH(name##_selector))                                 \
         ? capacity_select(format, path_record_##name##_selector(&(query)->paths.wanted), \
                           path_record_##name(&(query)->paths.wanted), best)              \
         : (best))

static bool set_qualities(const struct query *query, struct path_record *record, unsigned mtu,
                          unsigned rate, unsigned life)
{
    mtu = SELECTED(query, mtu, WIRE_MTU, mtu);
    rate = SELECTED(query, rate, WIRE_RATE, rate);
    life = SELECTED(query, packet_life_time, WIRE_DEC, life);
    path_record_set_mtu_selector(record, SELECT_EXACTLY);
    path_record_set_mtu(record, mtu);
    path_record_set_rate_selector(record, SELECT_EXACTLY);
    path_record_set_rate(record, rate);
    path_record_set_packet_life_time_selector(record, SELECT_EXACTLY);
    path_record_set_packet_life_time(record, life);
    return mtu != UNACHIEVABLE && rate != UNACHIEVABLE && life != UNACHIEVABLE;
}

/* These describe the traffic, not the path. HopLimit stays 0, or hosts would add a GRH. */
static void echo_inputs(const struct query *query, struct path_record *record)
{
    const struct path_record *wanted = &query->paths.wanted;
    if (query_has(query, PATH(service_id)))
        path_record_set_service_id(record, path_record_service_id(wanted));
    if (query_has(query, PATH(tclass)))
        path_record_set_tclass(record, path_record_tclass(wanted));
    if (query_has(query, PATH(flow_label)))
        path_record_set_flow_label(record, path_record_flow_label(wanted));
    if (query_has(query, PATH(raw_traffic)) && path_record_raw_traffic(wanted)) {
        path_record_set_raw_traffic(record, 1);
        path_record_set_p_key(record, 0);
    }
}

static void offer_path(struct query *query, const struct path_end *source,
                       const struct path_end *destination, struct lid_pair lids,
                       const struct path_terms *terms)
{
    const struct view *view = query->view;
    struct capacity capacity;
    query->work += WORK_PER_PATH;
    if ((query_has(query, PATH(preference)) &&
         path_record_preference(&query->paths.wanted) != lids.preference) ||
        !capacity_of_path(view, source->end, lids.source, destination->end, lids.destination,
                          &capacity))
        return;
    if (terms->mtu_limit < capacity.mtu)
        capacity.mtu = terms->mtu_limit;
    if (terms->rate_limit != QOS_UNSET && rate_megabits(terms->rate_limit) < capacity.megabits)
        capacity.megabits = rate_megabits(terms->rate_limit);
    unsigned life = terms->packet_life != QOS_UNSET ? terms->packet_life
                                                    : (unsigned)view->config->subnet_timeout.number;

    struct path_record record = {0};
    *path_record_edit_sgid(&record) = view_gid(view, source->guid);
    *path_record_edit_dgid(&record) = view_gid(view, destination->guid);
    path_record_set_slid(&record, lids.source);
    path_record_set_dlid(&record, lids.destination);
    path_record_set_reversible(&record, 1);
    path_record_set_p_key(&record, terms->pkey);
    path_record_set_sl(&record, terms->sl);
    path_record_set_preference(&record, lids.preference);
    echo_inputs(query, &record);
    if (set_qualities(query, &record, capacity.mtu, capacity_rate(view, capacity.megabits),
                      source->end == destination->end ? 0 : life))
        query_add(query, &record);
}

static bool is_local(const struct view *view, const struct gid *gid)
{
    return gid_prefix(gid) == view->prefix || gid_prefix(gid) == DEFAULT_SUBNET_PREFIX;
}

/* By a GID, a LID or both, as they are not NULL and 0. False if no port fits. */
static bool name_end(const struct query *query, const struct gid *gid, bool by_lid, uint16_t lid,
                     struct path_end *named)
{
    const struct end *end = by_lid ? view_end_at(query->view, lid) : NULL;
    if (gid) {
        const struct end *owner = gid_guid(gid) == query->asker->guid
                                      ? query->asker
                                      : sa_end_with(query->sa, gid_guid(gid));
        owner = is_local(query->view, gid) ? owner : NULL;
        end = !by_lid || end == owner ? owner : NULL;
    }
    if (end)
        *named = (struct path_end){end, gid ? gid_guid(gid) : end->guid, by_lid ? lid : 0};
    return end != NULL;
}

static bool name_source(struct query *query)
{
    const struct path_record *wanted = &query->paths.wanted;
    return name_end(query, query_has(query, PATH(sgid)) ? path_record_sgid(wanted) : NULL,
                    query_has(query, PATH(slid)), path_record_slid(wanted), &query->paths.named[0]);
}

static bool name_destination(struct query *query)
{
    const struct path_record *wanted = &query->paths.wanted;
    return name_end(query, query_has(query, PATH(dgid)) ? path_record_dgid(wanted) : NULL,
                    query_has(query, PATH(dlid)), path_record_dlid(wanted), &query->paths.named[1]);
}

/* A source, if there is one, must have joined the group. */
static void offer_group_path(struct query *query)
{
    const struct path_search *paths = &query->paths;
    const struct group *group = groups_find(&query->sa->ledger, path_record_dgid(&paths->wanted));
    if (!group ||
        !view_in_partition(query->view, query->asker, member_record_p_key(&group->record)))
        return;
    struct path_record record = {0};
    const struct path_end *source = &paths->named[0];
    if (!paths->any_source) {
        if (!name_source(query) || !view_sees(query->view, query->asker, source->end) ||
            !group_member(group, source->guid))
            return;
        *path_record_edit_sgid(&record) = view_gid(query->view, source->guid);
        path_record_set_slid(&record, source->lid ? source->lid : source->end->lid);
    }
    const struct member_record *its = &group->record;
    *path_record_edit_dgid(&record) = *member_record_mgid(its);
    path_record_set_dlid(&record, member_record_mlid(its));
    path_record_set_p_key(&record, member_record_p_key(its));
    path_record_set_sl(&record, member_record_sl(its));
    path_record_set_tclass(&record, member_record_tclass(its));
    path_record_set_flow_label(&record, member_record_flow_label(its));
    path_record_set_hop_limit(&record, member_record_hop_limit(its));
    query_match_except(query, ~(PATH(dlid) | PATH(p_key) | PATH(sl)));
    if (set_qualities(query, &record, member_record_mtu(its), member_record_rate(its),
                      member_record_packet_life_time(its)))
        query_offer(query, &record);
}

static unsigned begin_paths(struct query *query)
{
    struct path_search *paths = &query->paths;
    paths->wanted = *(const struct path_record *)query->record;
    paths->any_source = !(query->mask & (PATH(sgid) | PATH(slid)));
    paths->any_destination = !(query->mask & (PATH(dgid) | PATH(dlid)));
    if (query_has(query, PATH(dgid)) && mgid_is_valid(path_record_dgid(&paths->wanted))) {
        offer_group_path(query);
        return 0;
    }
    if ((!paths->any_source && !name_source(query)) ||
        (!paths->any_destination && !name_destination(query)))
        return 0;

    paths->sources = paths->any_source ? query->view->ends.count : 1;
    paths->destinations = paths->any_destination ? query->view->ends.count : 1;
    paths->per_pair =
        query_has(query, PATH(numb_path)) ? path_record_numb_path(&paths->wanted) : UINT32_MAX;
    if (query->method == METHOD_GET)
        query->enough = paths->per_pair = 1;
    query->end = paths->sources * paths->destinations;
    return query->end > MOST_PAIRS ? SA_STATUS_NO_RESOURCES : 0;
}

static struct path_end any_end(const struct view *view, uint32_t index)
{
    return (struct path_end){&view->ends.at[index], view->ends.at[index].guid, 0};
}

static void visit_pair(struct query *query, uint32_t pair)
{
    const struct path_search *paths = &query->paths;
    struct path_end source =
        paths->any_source ? any_end(query->view, pair / paths->destinations) : paths->named[0];
    struct path_end destination =
        paths->any_destination ? any_end(query->view, pair % paths->destinations) : paths->named[1];
    struct path_terms terms;
    if (!settle_terms(query, source.end, destination.end, &terms))
        return;
    uint32_t before = query->count;
    struct lid_pair lids;
    for (unsigned n = 0;
         query->count - before < paths->per_pair && nth_lid_pair(&source, &destination, n, &lids);
         n++)
        offer_path(query, &source, &destination, lids, &terms);
}

const struct record_kind path_kind = {
    .attribute = ATTR_PATH_RECORD,
    .layout = &path_record_layout,
    .begin = begin_paths,
    .visit = visit_pair,
};

/* From here on the query goes by a PathRecord's fields and mask. */
static void restate_as_path(struct query *query)
{
    const struct multipath_record *asked = query->record;
    struct path_record *wanted = &query->paths.wanted;
    bool has_service = query_has(query, MULTIPATH(service_id_high) | MULTIPATH(service_id_low));
    *wanted = (struct path_record){0};
    memcpy(wanted->bytes + QUALITIES_OFFSET, asked, QUALITIES_SIZE);
    path_record_set_service_id(wanted, (uint64_t)multipath_record_service_id_high(asked) << 56 |
                                           multipath_record_service_id_low(asked));
    query->mask = (query->mask & ((1U << QUALITIES_COMPONENTS) - 1)) * PATH(raw_traffic) |
                  (has_service ? PATH(service_id) : 0);
}

static unsigned begin_multipath(struct query *query)
{
    const struct multipath_record *asked = query->record;
    struct path_search *paths = &query->paths;
    paths->sources = multipath_record_sgid_count(asked);
    paths->destinations = multipath_record_dgid_count(asked);
    uint32_t gids = paths->sources + paths->destinations;
    if (!query_has(query, MULTIPATH(sgid_count) | MULTIPATH(dgid_count)))
        return SA_STATUS_TOO_FEW_COMPONENTS;
    if (gids > MOST_MULTIPATH_GIDS)
        return SA_STATUS_NO_RESOURCES;
    const struct gid *first = multipath_record_gid(asked, 0);
    if (!paths->sources || !paths->destinations ||
        (size_t)((const char *)first - (const char *)&query->request->mad) + gids * sizeof *first >
            query->request->length)
        return SA_STATUS_INVALID;
    /* A port that the asker may not know of is refused like one that does not exist. */
    for (uint32_t i = 0; i < gids; i++)
        if (!name_end(query, first + i, false, 0, &paths->named[i]) ||
            !view_sees(query->view, query->asker, paths->named[i].end))
            return SA_STATUS_BAD_GID;

    restate_as_path(query);
    query->enough = query_has(query, PATH(numb_path)) ? path_record_numb_path(&paths->wanted)
                                                      : MOST_PATHS_ASKED;
    query->end = paths->sources * paths->destinations * query->enough;
    return 0;
}

/* In rounds of one path for each pair, starting with pairs that share no port, so that the few
 * paths asked for are as independent as they can be. */
static void visit_multipath(struct query *query, uint32_t subject)
{
    const struct path_search *paths = &query->paths;
    uint32_t pairs = paths->sources * paths->destinations;
    uint32_t row = subject % paths->sources;
    uint32_t column = (row + subject % pairs / paths->sources) % paths->destinations;
    const struct path_end *source = &paths->named[row];
    const struct path_end *destination = &paths->named[paths->sources + column];
    struct lid_pair lids;
    struct path_terms terms;
    if (nth_lid_pair(source, destination, subject / pairs, &lids) &&
        settle_terms(query, source->end, destination->end, &terms))
        offer_path(query, source, destination, lids, &terms);
}

const struct record_kind multipath_kind = {
    .attribute = ATTR_MULTIPATH_RECORD,
    .layout = &multipath_record_layout,
    .begin = begin_multipath,
    .visit = visit_multipath,
};
