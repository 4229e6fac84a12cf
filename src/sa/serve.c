#include "sa/serve.h"

#include "sa/query.h"
#include "sa/readings.h"

/* In units of work, each about the making of one record. */
enum { WORK_PER_TURN = 256, WORK_PER_REPLY = 32 };

/* The kernel keeps a table until it is acknowledged or has timed out, and never says which. So what
 * is pending is bounded through what is sent: an allowance of bytes that refills with time. */
#define ALLOWANCE_PERIOD (8 * SECOND)
enum {
    PORT_ALLOWANCE = 64 << 20,
    SHARED_ALLOWANCE = 1 << 30,
    LEAST_CHARGE = 512,
    READING_CHARGE = PORT_ALLOWANCE / MOST_READINGS_A_QUERY / 2,
    SMALL_TABLE = 64 << 10, /* below this, the shared allowance does not count */
};

struct exchange {
    struct sa_mad request, reply;
    uint64_t time;
};

static const struct record_kind *const kinds[] = {
    &path_kind,
    &member_kind,
    &class_port_info_kind,
    &node_kind,
    &port_info_kind,
    &port_info_extended_kind,
    &switch_info_kind,
    &link_kind,
    &sm_info_kind,
    &linear_table_kind,
    &multicast_table_kind,
    &guid_info_kind,
    &pkey_table_kind,
    &sl_to_vl_kind,
    &vl_arbitration_kind,
    &multipath_kind,
    &service_kind,
    &inform_info_kind,
    &inform_info_record_kind,
};
_Static_assert(COUNT_OF(kinds) == SA_RECORD_KINDS, "each kind has a count");

const char *sa_record_name(unsigned kind)
{
    return kinds[kind]->layout->name;
}

static unsigned kind_index(unsigned attribute)
{
    unsigned index = 0;
    while (index < COUNT_OF(kinds) && kinds[index]->attribute != attribute)
        index++;
    return index;
}

static bool is_table(const struct query *query)
{
    return query->method == METHOD_GET_TABLE || query->method == METHOD_GET_MULTI;
}

static bool is_change(const struct query *query)
{
    return query->method == METHOD_SET || query->method == METHOD_DELETE;
}

static struct query *open_query(struct sa *sa, const struct waiting *request,
                                const struct end *asker)
{
    static const struct sa_mad room_for_header;
    struct query *query = sa->spare_query ? sa->spare_query : NEW(struct query);
    sa->spare_query = NULL;
    query->sa = sa;
    query->view = &sa->view;
    query->request = request;
    query->record = sa_mad_data(&request->mad);
    query->mask = sa_mad_component_mask(&request->mad);
    query->method = mad_method(sa_mad_header(&request->mad));
    query->asker = asker;
    query->next = query->end = query->count = query->work = query->status = 0;
    /* A Get must have one record, so a second settles it. */
    query->enough = is_table(query) ? UINT32_MAX : 2;
    query->unrepeatable = false;
    query->paid_for = query->reply.length = query->missing.count = 0;
    buffer_add(&query->reply, &room_for_header, SA_HEADER_SIZE);
    return query;
}

static void free_query(struct query *query)
{
    if (!query)
        return;
    buffer_free(&query->reply);
    ARRAY_FREE(query->missing);
    free(query);
}

static void close_query(struct sa *sa, struct asker *asker)
{
    if (sa->spare_query || asker->query->reply.room > SMALL_TABLE)
        free_query(asker->query);
    else
        sa->spare_query = asker->query;
    asker->query = NULL;
}

/* False for a wrong key. Everyone knows the default one, so it proves nothing from another port. */
static bool judge_trust(struct query *query)
{
    uint64_t key = sa_mad_sm_key(&query->request->mad);
    bool is_own_port = query->asker == query->view->own;
    query->trusted = key && (key != WELL_KNOWN_SA_KEY || is_own_port);
    query->privileged = query->trusted || is_own_port;
    return !key || key == query->view->config->sa_key.number;
}

static unsigned malformed(struct sa *sa, unsigned status)
{
    sa->counts.malformed++;
    return status;
}

static unsigned dispatch(struct query *query)
{
    struct sa *sa = query->sa;
    const struct mad *header = sa_mad_header(&query->request->mad);
    unsigned index = kind_index(mad_attribute(header));
    if (mad_base_version(header) != MAD_BASE_VERSION ||
        mad_class_version(header) != SA_CLASS_VERSION)
        return malformed(sa, STATUS_BAD_VERSION);
    if (index == COUNT_OF(kinds))
        return malformed(sa, STATUS_BAD_ATTRIBUTE);

    const struct record_kind *kind = query->kind = kinds[index];
    unsigned (*handle)(struct query *) = NULL;
    if (query->method == METHOD_SET)
        handle = kind->set;
    else if (query->method == METHOD_DELETE)
        handle = kind->delete;
    else if (kind == &multipath_kind
                 ? query->method == METHOD_GET_MULTI
                 : query->method == METHOD_GET || query->method == METHOD_GET_TABLE)
        handle = kind->begin;
    return handle ? handle(query) : malformed(sa, STATUS_BAD_ATTRIBUTE);
}

static bool draw_on(uint64_t *paid_until, uint64_t allowance, size_t bytes, uint64_t now)
{
    uint64_t until = (*paid_until > now ? *paid_until : now) + bytes * ALLOWANCE_PERIOD / allowance;
    if (until - now > ALLOWANCE_PERIOD)
        return false;
    *paid_until = until;
    return true;
}

/* Charges for what has been added to a table since the last call. */
static bool pay(struct sa *sa, struct asker *asker, struct query *query)
{
    size_t due = LEAST_CHARGE + query->reply.length - query->paid_for;
    query->paid_for += due;
    return draw_on(&asker->paid_until, PORT_ALLOWANCE, due, sa->now) &&
           (query->paid_for < SMALL_TABLE ||
            draw_on(&sa->paid_until, SHARED_ALLOWANCE, due, sa->now));
}

static bool is_searching(const struct query *query)
{
    return !query->status && query->next < query->end && query->count < query->enough;
}

static void search(struct sa *sa, struct asker *asker, struct query *query)
{
    for (; is_searching(query) && query->work < WORK_PER_TURN; query->work++)
        query->kind->visit(query, query->next++);
    if (!query->status && is_table(query) && !pay(sa, asker, query))
        query->status = SA_STATUS_NO_RESOURCES;
}

static void write_header(struct query *query)
{
    struct sa_mad *reply = (struct sa_mad *)query->reply.bytes;
    size_t stride = query->count ? (query->reply.length - SA_HEADER_SIZE) / query->count : 0;
    struct mad *header = sa_mad_edit_header(reply);
    *header = *sa_mad_header(&query->request->mad);
    mad_set_method(header, query->method == METHOD_SET ? METHOD_GET_RESP
                                                       : query->method | METHOD_RESPONSE_BIT);
    mad_set_status(header, query->status);
    if (query->method == METHOD_GET_MULTI && mad_attribute(header) == ATTR_MULTIPATH_RECORD)
        mad_set_attribute(header, ATTR_PATH_RECORD);
    sa_mad_set_component_mask(reply, sa_mad_component_mask(&query->request->mad));
    sa_mad_set_attribute_offset(reply, stride / 8);
    if (is_table(query) && !query->status) {
        struct rmpp *rmpp = sa_mad_edit_rmpp(reply);
        rmpp_set_version(rmpp, RMPP_VERSION);
        rmpp_set_type(rmpp, RMPP_DATA);
        rmpp_set_flags(rmpp, RMPP_ACTIVE);
    }
}

static void send_reply(struct sa *sa, const struct waiting *request, const void *reply,
                       size_t length)
{
    /* If it cannot be sent, the asker asks again. */
    sa->port->ops->send(sa->port, &(struct datagram){request->address, reply, length, false}, 0);

    uint64_t wait = sa->now - request->arrived;
    unsigned bucket = 0;
    for (uint64_t bound = 10 * MICROSECOND; wait > bound && bucket < SA_WAIT_BUCKETS - 1;
         bound *= 10)
        bucket++;
    sa->counts.waits[bucket]++;
    sa->counts.total_wait += wait;
    ++*(mad_status(reply) ? &sa->counts.refused : &sa->counts.answered);
    unsigned index = kind_index(mad_attribute(sa_mad_header(&request->mad)));
    if (index < COUNT_OF(kinds))
        sa->counts.by_record[index]++;
}

static void remember_change(struct asker *asker, const struct query *query)
{
    free(asker->changed);
    asker->changed = NULL;
    if (!query->unrepeatable && query->method != METHOD_DELETE)
        return;
    asker->changed = NEW(struct exchange);
    asker->changed->request = query->request->mad;
    asker->changed->reply = *(const struct sa_mad *)query->reply.bytes;
    asker->changed->time = query->sa->now;
}

/* The kernel repeats a request, TID and all, when the reply is lost. */
static bool is_repeat(const struct sa *sa, const struct asker *asker)
{
    const struct exchange *last = asker->changed;
    return last && sa->now - last->time <= LONGEST_WAIT &&
           memcmp(&last->request, &asker->first->mad, sizeof last->request) == 0;
}

static void reply_to(struct sa *sa, struct asker *asker, struct query *query)
{
    static const uint8_t zeros[SA_DATA_SIZE];
    if (!query->status && !is_table(query) && query->count != 1)
        query->status = query->count ? SA_STATUS_TOO_MANY_RECORDS : SA_STATUS_NO_RECORDS;
    if (query->status) {
        query->reply.length = SA_HEADER_SIZE;
        query->count = 0;
    }
    write_header(query);
    if (query->status || !is_table(query))
        buffer_add(&query->reply, zeros, MAD_SIZE - query->reply.length);
    if (!query->status && is_change(query))
        remember_change(asker, query);
    send_reply(sa, query->request, query->reply.bytes, query->reply.length);
}

/* False if the request has been dealt with and needs no query. */
static bool begin(struct sa *sa, struct asker *asker, const struct end *end)
{
    if (is_repeat(sa, asker)) {
        send_reply(sa, asker->first, &asker->changed->reply, MAD_SIZE);
        return false;
    }
    asker->query = open_query(sa, asker->first, end);
    if (!judge_trust(asker->query)) {
        sa->counts.wrong_key++;
        close_query(sa, asker);
        return false;
    }
    asker->query->status = (uint16_t)dispatch(asker->query);
    return true;
}

/* True if the query is to be begun again once the devices have answered. */
static bool sends_for_readings(struct sa *sa, struct asker *asker, struct query *query)
{
    if (query->status || !query->missing.count)
        return false;
    size_t charge = (size_t)readings_count_unasked(query) * READING_CHARGE;
    if (draw_on(&asker->paid_until, PORT_ALLOWANCE, charge, sa->now) && readings_send_for(query))
        return true;
    query->status = SA_STATUS_NO_RESOURCES;
    return false;
}

/* Returns the work done. */
static uint32_t take_turn(struct sa *sa, uint16_t lid)
{
    struct intake *intake = &sa->intake;
    struct asker *asker = &intake->askers.at[lid];
    const struct end *end = view_end_at(&sa->view, lid);
    intake_drop_stale(intake, asker, sa->now);
    /* A port is Active, and asks, a moment before the snapshot that has it is published. */
    if (!asker->first || !end) {
        (asker->first ? intake_park : intake_end_turn)(intake, lid);
        return 1;
    }

    uint32_t work = WORK_PER_REPLY;
    if (asker->query || begin(sa, asker, end)) {
        struct query *query = asker->query;
        search(sa, asker, query);
        work += query->work;
        query->work = 0;
        if (is_searching(query)) {
            intake_end_turn(intake, lid);
            return work;
        }
        if (sends_for_readings(sa, asker, query)) {
            close_query(sa, asker);
            (sa->readings.awaited ? intake_park : intake_end_turn)(intake, lid);
            return work;
        }
        reply_to(sa, asker, query);
        close_query(sa, asker);
    }
    intake_remove_first(intake, asker);
    intake_end_turn(intake, lid);
    return work;
}

void serve_requests(struct sa *sa, uint32_t effort)
{
    uint16_t lid;
    for (uint32_t work = 0; work < effort && (lid = intake_next(&sa->intake));)
        work += take_turn(sa, lid);
}

void serve_restart(struct sa *sa)
{
    FOR_EACH (asker, sa->intake.askers) {
        free_query(asker->query);
        asker->query = NULL;
    }
    free_query(sa->spare_query);
    sa->spare_query = NULL;
    intake_wake(&sa->intake);
}
