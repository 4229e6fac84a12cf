#include "diagnose/parts.h"
#include "diagnose/reads.h"
#include "fabric/names.h"
#include "health/checks.h"

struct census {
    struct inspection *inspection;
    struct buffer masters;
    uint32_t master_count;
    uint32_t others;
};

static void take_sm_info(void *context, const struct answer *answer)
{
    struct census *census = context;
    struct inspection *inspection = census->inspection;
    const struct fabric *fabric = &inspection->query->scan.fabric;
    const struct port *port = &fabric->ports.at[answer->port];
    if (!answer->data) {
        findings_add(&inspection->findings, FINDING_SILENT_MANAGER, answer->port,
                     "%s claims to run a manager, which gives no SMInfo",
                     link_name(fabric, port).text);
    } else if (sm_info_sm_state(answer->data) == SM_MASTER) {
        buffer_printf(&census->masters, "%s%s with priority %u",
                      census->master_count++ ? " and " : "", port_name(fabric, port).text,
                      (unsigned)sm_info_priority(answer->data));
        inspection->master = answer->port;
    } else {
        census->others++;
    }
}

static void check_master_lids(struct inspection *inspection)
{
    const struct fabric *fabric = &inspection->query->scan.fabric;
    const struct port *master = &fabric->ports.at[inspection->master];
    FOR_EACH (port, fabric->ports) {
        unsigned lid = port_info_master_sm_lid(&port->info);
        if (master->lid && port_is_live_host(fabric, port) && !port_has_lid(master, lid))
            findings_add(&inspection->findings, FINDING_WRONG_MASTER, port_index(fabric, port),
                         "%s has LID %u for its manager; the master has LID %u",
                         link_name(fabric, port).text, lid, master->lid);
    }
}

void inspect_managers(struct inspection *inspection)
{
    const struct fabric *fabric = &inspection->query->scan.fabric;
    struct reads reads = {0};
    FOR_EACH (port, fabric->ports)
        if (port->has_info && port_is_end(fabric, port) &&
            port_info_capability_mask(&port->info) & CAP_IS_SM)
            reads_add(&reads, port_index(fabric, port), 0);
    struct census census = {.inspection = inspection};
    reads_run(&reads, inspection->query, ATTR_SM_INFO, take_sm_info, &census);

    if (census.master_count == 1)
        check_master_lids(inspection);
    else if (census.master_count)
        findings_add(&inspection->findings, FINDING_TWO_MASTERS, inspection->master,
                     "%s each call themselves master", census.masters.bytes);
    else if (census.others)
        findings_add(&inspection->findings, FINDING_NO_MASTER, NONE,
                     "%u manager(s) answer, and none is master", census.others);
    else
        findings_add(&inspection->findings, FINDING_NO_MASTER, NONE,
                     "no manager answers on any port");
    if (census.master_count != 1)
        inspection->master = NONE;
    buffer_free(&census.masters);
}
