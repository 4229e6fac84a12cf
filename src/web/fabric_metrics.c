#include "web/fabric_metrics.h"

#include <inttypes.h>

#include "fabric/names.h"
#include "web/exposition.h"
#include "web/judge.h"

enum { PACK_AT_BYTES = 1 << 16, LOOK_AHEAD = 16 };

/* A port that has series. There are over twenty for each, so its labels are spelt once. */
struct subject {
    const struct port *port;
    const struct port_record *record;
    uint32_t counters; /* those that it has series for */
    uint8_t label_length;
    char labels[sizeof "{guid=\"0x0123456789abcdef\",port=\"254\""];
};

struct writer {
    const struct atlas *atlas;
    ARRAY(struct subject) subjects;
    struct buffer text;
    struct packed *packed;
};

static const struct counter_family {
    enum counter counter;
    const char *name;
    const char *help;
} counter_families[] = {
    {COUNTER_XMIT_BYTES, "infiniband_port_transmit_bytes_total", "Bytes sent."},
    {COUNTER_RCV_BYTES, "infiniband_port_receive_bytes_total", "Bytes received."},
    {COUNTER_XMIT_PACKETS, "infiniband_port_transmit_packets_total", "Packets sent."},
    {COUNTER_RCV_PACKETS, "infiniband_port_receive_packets_total", "Packets received."},
    {COUNTER_XMIT_WAIT, "infiniband_port_transmit_wait_ticks_total",
     "Ticks in which the port had data to send and could not."},
    {COUNTER_LINK_DOWNED, "infiniband_port_link_downed_total", "Times that the link went down."},
};

/* Nothing crosses a link that is down, so its last counts hold. Those of a port that is merely
 * silent are left out, or Prometheus would take it for idle. */
static void find_subjects(struct writer *writer)
{
    const struct fabric *fabric = &writer->atlas->fabric;
    FOR_EACH (port, fabric->ports) {
        const struct port_record *record = atlas_record(writer->atlas, port);
        if (!record)
            continue;
        bool is_current = record->reading == SAMPLE_READ || record->condition == LINK_DOWN;
        struct subject subject = {port, record, is_current ? record->last.offered : 0, 0, ""};
        subject.label_length = (uint8_t)snprintf(subject.labels, sizeof subject.labels,
                                                 "{guid=\"0x%016" PRIx64 "\",port=\"%u\"",
                                                 node_guid(port_node(fabric, port)), port->number);
        ARRAY_PUSH(writer->subjects, subject);
    }
}

static inline void begin_series(struct writer *writer, const char *name, size_t length,
                                const struct subject *subject)
{
    buffer_add(&writer->text, name, length);
    buffer_add(&writer->text, subject->labels, subject->label_length);
}

static inline void end_series(struct writer *writer, uint64_t value)
{
    char line[24];
    char *first = line + sizeof line;
    *--first = '\n';
    do {
        *--first = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    *--first = ' ';
    *--first = '}';
    buffer_add(&writer->text, first, (size_t)(line + sizeof line - first));
    if (writer->text.length >= PACK_AT_BYTES) {
        packed_add(writer->packed, writer->text.bytes, writer->text.length);
        writer->text.length = 0;
    }
}

static void write_counter(struct writer *writer, const char *name, enum counter counter,
                          const char *label)
{
    size_t name_length = strlen(name), label_length = strlen(label);
    FOR_EACH (subject, writer->subjects) {
        if (subject + LOOK_AHEAD < writer->subjects.at + writer->subjects.count)
            __builtin_prefetch(&subject[LOOK_AHEAD].record->last.value[counter]);
        if (!(subject->counters & COUNTER_BIT(counter)))
            continue;
        begin_series(writer, name, name_length, subject);
        buffer_add(&writer->text, label, label_length);
        end_series(writer, subject->record->last.value[counter]);
    }
}

static void write_counters(struct writer *writer)
{
    static const char errors[] = "infiniband_port_errors_total";
    static const char saturated[] = "infiniband_port_counter_saturated";
    for (size_t i = 0; i < COUNT_OF(counter_families); i++) {
        const struct counter_family *family = &counter_families[i];
        expose_family(&writer->text, family->name, family->help);
        write_counter(writer, family->name, family->counter, "");
    }
    expose_family(&writer->text, errors, "Errors and dropped packets, by the device's counter.");
    for (enum counter counter = 0; counter < (enum counter)COUNTER_ERROR_COUNT; counter++) {
        struct buffer label = {0};
        expose_label(&label, "kind", counter_name(counter));
        if (counter != COUNTER_LINK_DOWNED)
            write_counter(writer, errors, counter, label.bytes);
        buffer_free(&label);
    }
    expose_family(&writer->text, saturated, "A counter that is stuck at its limit.");
    FOR_EACH (subject, writer->subjects) {
        for (uint32_t set = subject->record->last.saturated & subject->counters; set;
             set &= set - 1) {
            begin_series(writer, saturated, sizeof saturated - 1, subject);
            expose_label(&writer->text, "kind", counter_name((enum counter)__builtin_ctz(set)));
            end_series(writer, 1);
        }
    }
}

static uint64_t is_up(const struct subject *subject)
{
    return subject->record->condition == LINK_UP;
}

static uint64_t was_read(const struct subject *subject)
{
    return subject->record->reading == SAMPLE_READ;
}

static uint64_t rate_of(const struct subject *subject)
{
    bool has_link = subject->record->condition < LINK_DOWN;
    return has_link ? (uint64_t)port_bytes_per_second(subject->port) : 0;
}

static uint64_t best_rate_of(const struct subject *subject)
{
    struct link_rate best = subject->record->best;
    return (uint64_t)port_bytes_per_second(
        &(struct port){.width = best.width, .speed = best.speed});
}

static void write_gauge(struct writer *writer, const char *name, const char *help,
                        uint64_t (*value_of)(const struct subject *subject))
{
    size_t length = strlen(name);
    expose_family(&writer->text, name, help);
    FOR_EACH (subject, writer->subjects) {
        begin_series(writer, name, length, subject);
        end_series(writer, value_of(subject));
    }
}

static void write_peers(struct writer *writer)
{
    static const char name[] = "infiniband_port_info";
    const struct fabric *fabric = &writer->atlas->fabric;
    expose_family(&writer->text, name,
                  "The port's node and its peer, for joining by guid and port.");
    FOR_EACH (subject, writer->subjects) {
        const struct port *peer = port_peer(fabric, subject->port);
        begin_series(writer, name, sizeof name - 1, subject);
        expose_label(&writer->text, "node", node_title(port_node(fabric, subject->port)));
        if (peer) {
            const struct node *node = port_node(fabric, peer);
            buffer_printf(&writer->text, ",peer_guid=\"0x%016" PRIx64 "\",peer_port=\"%u\"",
                          node_guid(node), peer->number);
            expose_label(&writer->text, "peer_node", node_title(node));
        }
        end_series(writer, 1);
    }
}

static void write_nodes(struct writer *writer)
{
    const struct fabric *fabric = &writer->atlas->fabric;
    expose_family(&writer->text, "infiniband_node_info", "The node's names, for joining by guid.");
    FOR_EACH (node, fabric->nodes) {
        buffer_printf(&writer->text, "infiniband_node_info{guid=\"0x%016" PRIx64 "\",type=\"%s\"",
                      node_guid(node), node_type_word(node));
        expose_label(&writer->text, "node", node_title(node));
        expose_label(&writer->text, "host", host_name(node_title(node)).text);
        end_series(writer, 1);
    }
    expose_family(&writer->text, "infiniband_node_up",
                  "Whether the node answered in the last round.");
    FOR_EACH (node, fabric->nodes) {
        buffer_printf(&writer->text, "infiniband_node_up{guid=\"0x%016" PRIx64 "\"",
                      node_guid(node));
        end_series(writer, writer->atlas->conditions[node - fabric->nodes.at] == NODE_ANSWERS);
    }
}

static void write_findings(struct writer *writer, uint64_t checked)
{
    uint64_t counts[FINDING_KIND_COUNT] = {0};
    FOR_EACH (finding, writer->atlas->findings.list)
        counts[finding->kind]++;
    expose_family(&writer->text, "infiniband_findings", "What is wrong now, by kind.");
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        const struct finding_type *type = finding_type(kind);
        if (!counts[kind] && !(checked & FINDING_BIT(kind)))
            continue;
        buffer_printf(&writer->text, "infiniband_findings{kind=\"%s\",severity=\"%s\"", type->word,
                      severity_word(type->severity));
        end_series(writer, counts[kind]);
    }
}

struct packed *fabric_metrics(const struct atlas *atlas, uint64_t checked)
{
    struct writer writer = {.atlas = atlas, .packed = packed_create()};
    find_subjects(&writer);
    write_findings(&writer, checked);
    write_nodes(&writer);
    write_peers(&writer);
    write_gauge(&writer, "infiniband_port_up", "Whether the port's link is Active.", is_up);
    write_gauge(&writer, "infiniband_port_counters_fresh",
                "Whether the port's counters were read in the last round.", was_read);
    write_gauge(&writer, "infiniband_port_rate_bytes_per_second",
                "What the link can carry each way as it runs now.", rate_of);
    write_gauge(&writer, "infiniband_port_supported_rate_bytes_per_second",
                "What it could carry at the best width and speed that both ends support.",
                best_rate_of);
    write_counters(&writer);
    packed_add(writer.packed, writer.text.bytes, writer.text.length);
    buffer_free(&writer.text);
    ARRAY_FREE(writer.subjects);
    return packed_seal(writer.packed);
}
