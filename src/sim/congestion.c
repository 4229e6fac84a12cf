#include "sim/congestion.h"

#include "sim/device.h"
#include "sim/flows.h"
#include "sim/services.h"
#include "sim/trap.h"

enum { TABLE_BLOCKS = 2, DELAYS_PER_BLOCK = 64, PORTS_PER_BLOCK = 32 };
enum { SWITCH_LOG_EVENTS = 15, CA_LOG_EVENTS = 13, PORT_MAP_SIZE = 32 };
enum { TIME_STAMP_UNIT = 1024, FLOW_QP = 2 };

/* The bits of a switch's ControlMap: the parts of a Set that count. */
enum {
    SETS_VICTIM_MASK = 1 << 0,
    SETS_CREDIT_MASK = 1 << 1,
    SETS_THRESHOLD = 1 << 2,
    SETS_STARVATION = 1 << 3,
    SETS_MARKING_RATE = 1 << 4,
};

/* An end port has these once anything is set. */
struct congestion_settings {
    struct congestion_key_info key;
    struct lease lease;
    struct class_port_info class_info; /* says where traps go */
    union {
        struct {
            struct switch_congestion of_switch;
            struct port_congestion of_port[MAX_PORTS + 1];
        };
        struct {
            struct ca_congestion of_adapter;
            uint16_t table_limit;
            struct congestion_table table[TABLE_BLOCKS];
        };
    };
};

static const struct congestion_settings *settings_of(const struct device_port *end_port)
{
    static const struct congestion_settings power_on;
    const struct port_memory *memory = end_port->memory;
    return memory && memory->congestion ? memory->congestion : &power_on;
}

static struct congestion_settings *edit_settings(const struct device_request *request)
{
    struct port_memory *memory = port_memory(request->end_port);
    if (!memory->congestion)
        memory->congestion = NEW(struct congestion_settings);
    traffic_disturb(request->sim);
    return memory->congestion;
}

bool cca_admits(struct device_request *request, struct packet *packet)
{
    if (!congestion_key_info_cc_key(&settings_of(request->end_port)->key))
        return true;
    struct congestion_settings *settings = request->end_port->memory->congestion;
    struct congestion_key_info *key = &settings->key;
    if (lease_take_expiry(&settings->lease, request->sim->now))
        congestion_key_info_set_protect_bit(key, 0);
    if (congestion_mad_cc_key((struct congestion_mad *)packet->bytes) ==
        congestion_key_info_cc_key(key)) {
        lease_stop(&settings->lease);
        return true;
    }
    if (!request->is_set && !congestion_key_info_protect_bit(key))
        return true;

    congestion_key_info_set_violations(key, count_violation(congestion_key_info_violations(key)));
    lease_start(&settings->lease, request->sim->now, congestion_key_info_lease_period(key));
    trap_bad_cc_key(request->sim, request->end_port, packet, &settings->class_info);
    return false;
}

static unsigned answer(const struct device_request *request, const void *attribute, size_t size)
{
    request_answer(request, SERVICE_DATA_SIZE, attribute, size);
    return 0;
}

static unsigned class_info(const struct device_request *request)
{
    if (request->is_set)
        edit_settings(request)->class_info = *(const struct class_port_info *)request->data;
    const struct class_port_info *kept = &settings_of(request->end_port)->class_info;
    struct class_port_info *shown =
        service_class_port_info(request, CONGESTION_CLASS_VERSION, CLASS_CAP_TRAP, 0);
    size_t trap_fields = (size_t)((const uint8_t *)class_port_info_trap_gid(kept) - kept->bytes);
    memcpy(shown->bytes + trap_fields, kept->bytes + trap_fields, sizeof *kept - trap_fields);
    return 0;
}

static unsigned key_info(const struct device_request *request)
{
    if (request->is_set) {
        struct congestion_key_info *key = &edit_settings(request)->key;
        unsigned violations = congestion_key_info_violations(key);
        *key = *(const struct congestion_key_info *)request->data;
        if (congestion_key_info_violations(key))
            congestion_key_info_set_violations(key, violations);
    }
    return answer(request, &settings_of(request->end_port)->key,
                  sizeof(struct congestion_key_info));
}

#define COPY_FIELD(name) switch_congestion_set_##name(kept, switch_congestion_##name(wanted))
#define COPY_MASK(name) \
    memcpy(switch_congestion_edit_##name(kept), switch_congestion_##name(wanted), PORT_MAP_SIZE)

static void set_switch(struct switch_congestion *kept, const struct switch_congestion *wanted)
{
    uint32_t parts = switch_congestion_control_map(wanted);
    COPY_FIELD(control_map);
    if (parts & SETS_VICTIM_MASK)
        COPY_MASK(victim_mask);
    if (parts & SETS_CREDIT_MASK)
        COPY_MASK(credit_mask);
    if (parts & SETS_THRESHOLD) {
        COPY_FIELD(threshold);
        COPY_FIELD(packet_size);
    }
    if (parts & SETS_STARVATION) {
        COPY_FIELD(cs_threshold);
        COPY_FIELD(cs_return_delay);
    }
    if (parts & SETS_MARKING_RATE)
        COPY_FIELD(marking_rate);
}

static unsigned switch_setting(const struct device_request *request)
{
    if (request->is_set)
        set_switch(&edit_settings(request)->of_switch, (struct switch_congestion *)request->data);
    return answer(request, &settings_of(request->end_port)->of_switch,
                  sizeof(struct switch_congestion));
}

static unsigned port_settings(const struct device_request *request)
{
    unsigned port_count = request->device->port_count;
    if (request->modifier > port_count / PORTS_PER_BLOCK)
        return STATUS_BAD_VALUE;
    unsigned first = request->modifier * PORTS_PER_BLOCK;
    unsigned count = (unsigned)earlier(port_count + 1 - first, PORTS_PER_BLOCK);
    const struct port_congestion *wanted = (const struct port_congestion *)request->data;
    for (unsigned i = 0; request->is_set && i < count; i++)
        if (port_congestion_valid(&wanted[i]))
            edit_settings(request)->of_port[first + i] = wanted[i];
    return answer(request, &settings_of(request->end_port)->of_port[first], count * sizeof *wanted);
}

/* The ControlMap says which SLs a Set changes. */
static unsigned adapter_setting(const struct device_request *request)
{
    const struct ca_congestion *wanted = (const struct ca_congestion *)request->data;
    if (request->is_set) {
        struct ca_congestion *kept = &edit_settings(request)->of_adapter;
        ca_congestion_set_port_control(kept, ca_congestion_port_control(wanted));
        ca_congestion_set_control_map(kept, ca_congestion_control_map(wanted));
        for (unsigned sl = 0; sl < SL_COUNT; sl++)
            if (ca_congestion_control_map(wanted) >> sl & 1)
                *ca_congestion_edit_sl(kept, sl) = *ca_congestion_sl(wanted, sl);
    }
    return answer(request, &settings_of(request->end_port)->of_adapter, sizeof *wanted);
}

static unsigned delay_table(const struct device_request *request)
{
    struct congestion_table *block = (struct congestion_table *)request->data;
    if (request->modifier >= TABLE_BLOCKS)
        return STATUS_BAD_VALUE;
    if (request->is_set) {
        if (congestion_table_ccti_limit(block) >= TABLE_BLOCKS * DELAYS_PER_BLOCK)
            return STATUS_BAD_VALUE;
        struct congestion_settings *settings = edit_settings(request);
        settings->table_limit = congestion_table_ccti_limit(block);
        settings->table[request->modifier] = *block;
    }
    const struct congestion_settings *settings = settings_of(request->end_port);
    answer(request, &settings->table[request->modifier], sizeof *block);
    congestion_table_set_ccti_limit(block, settings->table_limit);
    return 0;
}

static uint32_t time_stamp(const struct sim *sim)
{
    return (uint32_t)(sim->now / TIME_STAMP_UNIT);
}

static void log_at_switch(const struct sim *sim, struct switch_log *log, const struct mark *mark)
{
    unsigned number = sim->ports[mark->port].number, count = switch_log_event_count(log);
    switch_log_edit_port_map(log)[PORT_MAP_SIZE - 1 - number / 8] |= (uint8_t)(1U << number % 8);
    switch_log_set_event_count(log, earlier(count + 1, UINT16_MAX));
    struct switch_log_event *event = switch_log_edit_event(log, count % SWITCH_LOG_EVENTS);
    switch_log_event_set_slid(event, mark->slid);
    switch_log_event_set_dlid(event, mark->dlid);
    switch_log_event_set_sl(event, mark->sl);
    switch_log_event_set_time_stamp(event, time_stamp(sim));
}

static void log_at_adapter(const struct sim *sim, struct ca_log *log, const struct mark *mark)
{
    unsigned count = ca_log_event_count(log);
    ca_log_set_event_map(log, ca_log_event_map(log) | 1U << mark->sl);
    ca_log_set_event_count(log, earlier(count + 1, UINT16_MAX));
    struct ca_log_event *event = ca_log_edit_event(log, count % CA_LOG_EVENTS);
    ca_log_event_set_local_qp(event, FLOW_QP);
    ca_log_event_set_remote_qp(event, FLOW_QP);
    ca_log_event_set_sl(event, mark->sl);
    ca_log_event_set_local_lid(event, mark->slid);
    ca_log_event_set_remote_lid(event, mark->dlid);
    ca_log_event_set_time_stamp(event, time_stamp(sim));
}

/* Flows are steady, so the log always holds one fresh event for each that is being marked. */
static unsigned event_log(const struct device_request *request)
{
    const struct sim *sim = request->sim;
    struct congestion_mad *mad = (struct congestion_mad *)(request->data - SERVICE_DATA_OFFSET);
    uint8_t *start = congestion_mad_edit_log_data(mad);
    struct congestion_log *log = memset(start, 0, (size_t)(mad->bytes + MAD_SIZE - start));
    bool is_switch = device_is_switch(request->device);
    congestion_log_set_log_type(log, is_switch ? CONGESTION_LOG_SWITCH : CONGESTION_LOG_CA);
    if (is_switch)
        switch_log_set_time_stamp(congestion_log_edit_of_switch(log), time_stamp(sim));
    else
        ca_log_set_time_stamp(congestion_log_edit_of_ca(log), time_stamp(sim));

    FOR_EACH (mark, sim->traffic.marks) {
        if (sim->ports[mark->port].node == request->end_port->node)
            log_at_switch(sim, congestion_log_edit_of_switch(log), mark);
        else if (mark->source == index_of(sim, request->end_port))
            log_at_adapter(sim, congestion_log_edit_of_ca(log), mark);
    }
    return 0;
}

static unsigned read_only(const struct device_request *request, unsigned attribute)
{
    void *data = memset(request->data, 0, SERVICE_DATA_SIZE);
    switch (attribute) {
    case ATTR_CONGESTION_INFO:
        if (!device_is_switch(request->device))
            congestion_info_set_control_table_cap(data, TABLE_BLOCKS);
        return 0;
    case ATTR_CONGESTION_LOG:
        return event_log(request);
    case ATTR_CONGESTION_TIME_STAMP:
        congestion_time_set_time_stamp(data, time_stamp(request->sim));
        return 0;
    default:
        return STATUS_BAD_ATTRIBUTE;
    }
}

unsigned cca_answer(struct device_request *request, unsigned attribute)
{
    bool is_switch = device_is_switch(request->device);
    switch (attribute) {
    case ATTR_CLASS_PORT_INFO:
        return class_info(request);
    case ATTR_CONGESTION_KEY_INFO:
        return key_info(request);
    case ATTR_SWITCH_CONGESTION:
        return is_switch ? switch_setting(request) : STATUS_BAD_ATTRIBUTE;
    case ATTR_SWITCH_PORT_CONGESTION:
        return is_switch ? port_settings(request) : STATUS_BAD_ATTRIBUTE;
    case ATTR_CA_CONGESTION:
        return is_switch ? STATUS_BAD_ATTRIBUTE : adapter_setting(request);
    case ATTR_CONGESTION_TABLE:
        return is_switch ? STATUS_BAD_ATTRIBUTE : delay_table(request);
    default:
        return request->is_set ? STATUS_BAD_ATTRIBUTE : read_only(request, attribute);
    }
}

/* The marking rate is the number of packets between two marked ones. */
double cca_marked_share(const struct sim *sim, const struct device_port *port)
{
    if (!device_is_switch(device_of(sim, port)))
        return 0;
    const struct congestion_settings *settings = settings_of(port - port->number);
    const struct port_congestion *own = &settings->of_port[port->number];
    if (port_congestion_valid(own) && !port_congestion_control_type(own))
        return port_congestion_threshold(own) ? 1.0 / (port_congestion_marking_rate(own) + 1) : 0;
    const struct switch_congestion *all = &settings->of_switch;
    return switch_congestion_threshold(all) ? 1.0 / (switch_congestion_marking_rate(all) + 1) : 0;
}

bool cca_slows_down(const struct device_port *port, unsigned sl)
{
    const struct congestion_settings *settings = settings_of(port);
    return settings->table_limit &&
           sl_congestion_ccti_increase(ca_congestion_sl(&settings->of_adapter, sl));
}
