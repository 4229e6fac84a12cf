/* Datagrams from a host into the manager, its SA, the devices and the kernel's RMPP. An input is a
 * row of them: a class, a destination, a wait, a length, and that many bytes from the method on. */
#include "fuzz/fuzz.h"
#include "support/host.h"
#include "wire/congestion.h"
#include "wire/sync.h"

enum { PREFIX = 4, METHOD_OFFSET = 3, LIDS = 8 };

static const struct mad_agent agents[] = {
    {.mgmt_class = CLASS_SA, .class_version = SA_CLASS_VERSION},
    {.mgmt_class = CLASS_SMP_LID, .class_version = SMP_CLASS_VERSION},
    {.mgmt_class = CLASS_SMP_DIRECTED, .class_version = SMP_CLASS_VERSION},
    {.mgmt_class = CLASS_PERF, .class_version = 1},
    {.mgmt_class = CLASS_DEVICE, .class_version = 1},
    {.mgmt_class = CLASS_CONGESTION, .class_version = CONGESTION_CLASS_VERSION},
    {.mgmt_class = CLASS_SYNC, .class_version = SYNC_CLASS_VERSION, .oui = SYNC_OUI},
};

static void send_one(struct rig *rig, struct mad_port *port, const uint8_t *prefix, size_t length)
{
    const struct mad_agent *agent = &agents[prefix[0] % COUNT_OF(agents)];
    uint8_t bytes[MAD_SIZE + METHOD_OFFSET] = {MAD_BASE_VERSION, agent->mgmt_class,
                                               agent->class_version};
    memcpy(bytes + METHOD_OFFSET, prefix + PREFIX, length);
    struct mad_address address = {.lid = prefix[1] % LIDS, .qp = !class_is_smp(agent->mgmt_class)};
    if (!address.lid)
        address.lid = agent->mgmt_class == CLASS_SMP_DIRECTED
                          ? LID_PERMISSIVE
                          : port_info_lid(sim_port_info(rig->sim, rig->fabric.origin));
    port->ops->send(port, &(struct datagram){address, (struct mad *)bytes, MAD_SIZE, false}, 100);
    rig_run(rig, prefix[2] * MILLISECOND);
    for (struct datagram reply; port->ops->receive(port, &reply);)
        assert_true(reply.length >= sizeof(struct mad));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct rig rig;
    struct error error;
    rig_open(&rig, "fattree2:2");
    sim_serve_storage(rig.sim, rig_node(&rig, "node00001"));
    rig_start(&rig, NULL, MANAGER_DEFAULTS);
    rig_run(&rig, MILLISECOND);
    /* The manager's own port is the one that the SA lets do most. */
    struct mad_port *port =
        sim_open_port(rig.sim, size % 2 ? rig.fabric.origin : rig_port(&rig, "node00001"));
    for (size_t i = 0; i < COUNT_OF(agents); i++)
        assert_ok(port->ops->add_agent(port, &agents[i], &error), error);
    while (size > PREFIX) {
        size_t length = earlier(bytes[3], size - PREFIX);
        send_one(&rig, port, bytes, length);
        bytes += PREFIX + length;
        size -= PREFIX + length;
    }
    port->ops->close(port);
    rig_close(&rig);
    return 0;
}
