#include "support/probe.h"

#include "fabric/find.h"
#include "sim/fault_words.h"
#include "wire/congestion.h"

enum { TIMEOUT_MS = 50, DATA_OFFSET = 64 };

static const char fabric_text[] = "Ca 1 \"H-10\" # \"a\"\n"
                                  "[1](11) \"S-100\"[1] # lid 0 lmc 0 \"left\" lid 0 4xEDR\n\n"
                                  "switchguid=0x100\n"
                                  "Switch 20 \"S-100\" # \"left\" enhanced port 0 lid 0 lmc 0\n"
                                  "[1] \"H-10\"[1](11) # \"a\" lid 0 4xEDR\n"
                                  "[2] \"H-20\"[1](21) # \"b\" lid 0 4xQDR\n"
                                  "[3] \"S-200\"[3] # \"right\" lid 0 4xEDR\n"
                                  "[4] \"H-40\"[2](42) # \"d\" lid 0 4xEDR\n\n"
                                  "switchguid=0x200\n"
                                  "Switch 20 \"S-200\" # \"right\" base port 0 lid 0 lmc 0\n"
                                  "[1] \"H-30\"[1](31) # \"c\" lid 0 4xEDR\n"
                                  "[2] \"H-40\"[1](41) # \"d\" lid 0 4xEDR\n"
                                  "[3] \"S-100\"[3] # \"left\" lid 0 4xEDR\n"
                                  "[4] \"R-50\"[1](51) # \"gate\" lid 0 4xEDR\n\n"
                                  "Ca 1 \"H-20\" # \"b\"\n"
                                  "[1](21) \"S-100\"[2] # lid 0 lmc 0 \"left\" lid 0 4xQDR\n\n"
                                  "caguid=0x30\n"
                                  "Ca 1 \"H-30\" # \"c\"\n"
                                  "[1](31) \"S-200\"[1] # lid 0 lmc 0 \"right\" lid 0 4xEDR\n\n"
                                  "Ca 2 \"H-40\" # \"d\"\n"
                                  "[1](41) \"S-200\"[2] # lid 0 lmc 0 \"right\" lid 0 4xEDR\n"
                                  "[2](42) \"S-100\"[4] # lid 0 lmc 0 \"left\" lid 0 4xEDR\n\n"
                                  "Rt 1 \"R-50\" # \"gate\"\n"
                                  "[1](51) \"S-200\"[4] # lid 0 lmc 0 \"right\" lid 0 4xEDR\n";

static unsigned version_of(unsigned mgmt_class)
{
    return mgmt_class == CLASS_CONGESTION ? CONGESTION_CLASS_VERSION : 1;
}

void probe_open(struct probe *probe, struct rig *rig, const char *host)
{
    static const uint8_t classes[] = {CLASS_SMP_LID, CLASS_SMP_DIRECTED, CLASS_PERF, CLASS_DEVICE,
                                      CLASS_CONGESTION};
    *probe = (struct probe){.rig = rig, .port = sim_open_port(rig->sim, rig_port(rig, host))};
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        struct mad_agent agent = {.mgmt_class = classes[i],
                                  .class_version = (uint8_t)version_of(classes[i]),
                                  .methods = METHOD_BIT(METHOD_TRAP)};
        struct error error;
        assert_ok(probe->port->ops->add_agent(probe->port, &agent, &error), error);
    }
}

void probe_close(struct probe *probe)
{
    probe->port->ops->close(probe->port);
}

static struct bench *power_on(void **state)
{
    struct bench *bench = *state = NEW(struct bench);
    rig_open(&bench->rig, scratch_file("bench.topo", fabric_text).text);
    return bench;
}

int bench_cold(void **state)
{
    struct bench *bench = power_on(state);
    probe_open(&bench->probe, &bench->rig, "a");
    return 0;
}

int bench_up(void **state)
{
    struct bench *bench = power_on(state);
    struct manager_options options = MANAGER_DEFAULTS;
    options.mode = MANAGE_ONCE;
    struct rig_manager *manager = rig_start(&bench->rig, "a", options);
    rig_settle(&bench->rig, manager);
    rig_kill(manager);
    probe_open(&bench->probe, &bench->rig, "a");
    probe_silence_traps(&bench->probe);
    return 0;
}

int bench_close(void **state)
{
    struct bench *bench = *state;
    probe_close(&bench->probe);
    rig_close(&bench->rig);
    free(bench);
    return 0;
}

const struct port_info *probe_peek(const struct probe *probe, const char *name)
{
    return sim_port_info(probe->rig->sim, rig_port(probe->rig, name));
}

uint64_t probe_counted(const struct probe *probe, const char *name, enum sim_counter counter)
{
    return sim_counted(probe->rig->sim, rig_port(probe->rig, name), counter);
}

uint16_t probe_lid(const struct probe *probe, const char *name)
{
    return port_info_lid(probe_peek(probe, name));
}

static bool has_mail(void *context)
{
    struct probe *probe = context;
    return probe->port->ops->poll(probe->port, probe->rig->now) <= probe->rig->now;
}

/* Passes over whatever has another method. */
static bool await(struct probe *probe, unsigned method, uint64_t duration)
{
    uint64_t end = probe->rig->now + duration;
    while (rig_run_until(probe->rig, has_mail, probe, end - probe->rig->now)) {
        struct datagram datagram;
        if (!probe->port->ops->receive(probe->port, &datagram) || datagram.timed_out ||
            mad_method(datagram.mad) != method)
            continue;
        memcpy(probe->reply, datagram.mad, MAD_SIZE);
        return true;
    }
    return false;
}

static uint16_t aim(const struct probe *probe, struct smp *smp, const char *target)
{
    struct locator locator;
    if (!locator_parse(&locator, target) || (locator.kind != LOCATOR_ROUTE && locator.value))
        return probe_lid(probe, target);
    mad_set_mgmt_class(smp_edit_header(smp), CLASS_SMP_DIRECTED);
    smp_set_dr_slid(smp, LID_PERMISSIVE);
    smp_set_dr_dlid(smp, LID_PERMISSIVE);
    if (locator.kind == LOCATOR_ROUTE) {
        mad_set_hop_count(smp_edit_header(smp), locator.hops);
        memcpy(smp_edit_initial_path(smp), locator.route, locator.hops + 1U);
    }
    return LID_PERMISSIVE;
}

int probe_call(struct probe *probe, unsigned mgmt_class, unsigned method, const char *target,
               unsigned attribute, uint32_t modifier, void *data, size_t size)
{
    struct smp smp = {0};
    struct mad *mad = smp_edit_header(&smp);
    mad_set_base_version(mad, MAD_BASE_VERSION);
    mad_set_mgmt_class(mad, mgmt_class);
    mad_set_class_version(mad,
                          probe->class_version ? probe->class_version : version_of(mgmt_class));
    mad_set_method(mad, method);
    mad_set_tid(mad, ++probe->tid);
    mad_set_attribute(mad, attribute);
    mad_set_modifier(mad, modifier);
    smp_set_m_key(&smp, probe->key);
    memcpy(smp.bytes + DATA_OFFSET, data, size);

    struct datagram datagram = {probe->address, mad, MAD_SIZE, false};
    datagram.address.lid = aim(probe, &smp, target);
    datagram.address.qp = !class_is_smp(mgmt_class);
    if (probe->port->ops->send(probe->port, &datagram, TIMEOUT_MS))
        return SEND_FAILED;
    if (!await(probe, METHOD_GET_RESP, TIMEOUT_MS * MILLISECOND))
        return NO_REPLY;
    memcpy(data, probe->reply + DATA_OFFSET, size);
    return mad_result((const struct mad *)probe->reply);
}

struct port_info probe_port(struct probe *probe, const char *target, unsigned number)
{
    struct port_info info = {0};
    assert_int_equal(SMP_GET(probe, target, ATTR_PORT_INFO, number, &info), 0);
    port_info_prepare_set(&info);
    return info;
}

bool probe_trap(struct probe *probe, uint64_t duration, struct notice *notice)
{
    if (!await(probe, METHOD_TRAP, duration))
        return false;
    memcpy(notice, probe->reply + DATA_OFFSET, sizeof *notice);
    return true;
}

void probe_repress(struct probe *probe)
{
    struct smp *trap = (struct smp *)probe->reply;
    mad_set_method(smp_edit_header(trap), METHOD_TRAP_REPRESS);
    smp_set_m_key(trap, probe->key);
    struct datagram datagram = {.mad = smp_header(trap), .length = MAD_SIZE};
    datagram.address.lid = notice_issuer_lid((const struct notice *)smp_data(trap));
    assert_int_equal(probe->port->ops->send(probe->port, &datagram, 0), 0);
}

void probe_silence_traps(struct probe *probe)
{
    for (struct notice notice; probe_trap(probe, 3 * SECOND, &notice);)
        probe_repress(probe);
}

void probe_fault(struct probe *probe, const char *line)
{
    struct error error;
    assert_ok(sim_fault_line(probe->rig->sim, line, NULL, &error), error);
}
