/* Inside `ibweave sim`, has every host join the broadcast group and then create its IPv6
 * solicited-node group, as IPoIB does: boot_storm < PORT_GUIDS
 *
 * The joins go by proxy through this one port, so run it on the manager's own node. Prints the
 * monotonic clock at the start, in seconds. */
#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "query/query.h"
#include "transport/umad_port.h"
#include "wire/sa.h"

enum { JOIN_MASK = 0x10083, CREATE_MASK = 0x173f7, WINDOW = 256, TIMEOUT_MS = 30000 };

struct storm {
    struct query query;
    uint32_t unfinished;
    uint32_t refused;
};

static void send_join(struct storm *storm, const struct member_record *record, uint64_t mask);

static void on_reply(struct request *request, const struct reply *reply)
{
    struct storm *storm = request->context;
    storm->refused += reply->outcome != OUTCOME_ANSWERED;
    if (reply->outcome != OUTCOME_ANSWERED || request->purpose == CREATE_MASK) {
        storm->unfinished--;
        return;
    }
    struct member_record record =
        *(const struct member_record *)sa_mad_data((const struct sa_mad *)reply->mad);
    gid_set_prefix(member_record_edit_mgid(&record), UINT64_C(0xff12601bffff0000));
    gid_set_guid(member_record_edit_mgid(&record),
                 UINT64_C(0x1ff000000) | (gid_guid(member_record_port_gid(&record)) & 0xffffff));
    send_join(storm, &record, CREATE_MASK);
}

static void send_join(struct storm *storm, const struct member_record *record, uint64_t mask)
{
    static const struct request_ops ops = {.done = on_reply};
    struct request *request =
        engine_new_request(storm->query.engine, CLASS_SA, SA_CLASS_VERSION, METHOD_SET);
    struct sa_mad *mad = (struct sa_mad *)request->bytes;
    mad_set_attribute(&request->header, ATTR_MEMBER_RECORD);
    sa_mad_set_component_mask(mad, mask);
    memcpy(sa_mad_edit_data(mad), record, sizeof *record);
    request->address = query_address(&storm->query, storm->query.local.sm_lid);
    request->timeout_ms = TIMEOUT_MS;
    request->ops = &ops;
    request->context = storm;
    request->purpose = (uint32_t)mask;
    engine_submit(storm->query.engine, request);
}

static bool is_over(void *storm)
{
    return ((struct storm *)storm)->unfinished == 0;
}

int main(void)
{
    static struct storm storm;
    struct error error;
    struct mad_port *port = umad_port_open(&(struct umad_wish){0}, &error);
    if (port)
        query_open(&storm.query, port, &(struct engine_options){.window = WINDOW});
    if (!port ||
        !query_use(&storm.query,
                   &(struct mad_agent){.mgmt_class = CLASS_SA, .class_version = SA_CLASS_VERSION},
                   &error)) {
        fprintf(stderr, "%s\n", error.text);
        return 2;
    }
    struct member_record record = {0};
    gid_set_prefix(member_record_edit_mgid(&record), UINT64_C(0xff12401bffff0000));
    gid_set_guid(member_record_edit_mgid(&record), UINT32_MAX);
    gid_set_prefix(member_record_edit_port_gid(&record), DEFAULT_SUBNET_PREFIX);
    member_record_set_p_key(&record, PKEY_DEFAULT);
    member_record_set_join_state(&record, JOIN_FULL);
    char word[32];
    for (uint64_t guid; scanf("%31s", word) == 1 && number_parse(word, &guid); storm.unfinished++) {
        gid_set_guid(member_record_edit_port_gid(&record), guid);
        send_join(&storm, &record, JOIN_MASK);
    }
    printf("%.6f\n", (double)clock_now() / SECOND);
    query_wait(&storm.query, is_over, &storm, NEVER);
    if (storm.refused)
        fprintf(stderr, "%" PRIu32 " joins were refused\n", storm.refused);
    return storm.refused ? 1 : 0;
}
