#include "sm/agent.h"

#include "fabric/find.h"

static void send_back(struct mad_port *port, const struct datagram *request, const struct smp *smp)
{
    struct datagram reply = {request->address, smp_header(smp), MAD_SIZE, false};
    if (mad_mgmt_class(reply.mad) == CLASS_SMP_DIRECTED)
        reply.address.lid = smp_dr_slid(smp) == LID_PERMISSIVE ? LID_PERMISSIVE : reply.address.lid;
    /* If it cannot be sent, the asker asks again. */
    port->ops->send(port, &reply, 0);
}

static unsigned answer_sm_info(struct election *election, struct smp *smp)
{
    const struct mad *header = smp_header(smp);
    struct sm_info *info = (struct sm_info *)smp_edit_data(smp);
    if (mad_class_version(header) != SMP_CLASS_VERSION)
        return STATUS_BAD_VERSION;
    if (mad_attribute(header) != ATTR_SM_INFO)
        return STATUS_BAD_ATTRIBUTE;
    bool accepted =
        mad_method(header) == METHOD_GET || election_obey(election, mad_modifier(header), info);
    memset(smp_edit_data(smp), 0, SMP_DATA_SIZE);
    election_describe(election, info);
    return accepted ? 0 : STATUS_BAD_VALUE;
}

static uint64_t key_of(const struct sweep *sweep, uint16_t lid)
{
    uint32_t port = sweep ? fabric_port_of_lid(&sweep->scan.fabric, lid) : NONE;
    return port == NONE ? 0 : port_info_m_key(&sweep->scan.fabric.ports.at[port].info);
}

/* The adapter passes SMInfo up without checking its M_Key. A key that is being changed counts too.
 */
static bool has_our_key(const struct sweep *sweep, const struct port *own, uint64_t key)
{
    struct key_guesses ours =
        keyring_guess(sweep->scan.keys, own->guid, port_info_m_key(&own->info));
    for (unsigned i = 0; i < ours.count; i++)
        if (ours.at[i] == key)
            return true;
    return !port_info_m_key(&own->info);
}

static void answer(struct mad_port *port, struct election *election, const struct sweep *sweep,
                   const struct datagram *request)
{
    struct smp smp = *(const struct smp *)request->mad;
    const struct fabric *fabric =
        sweep && sweep->scan.fabric.origin != NONE ? &sweep->scan.fabric : NULL;
    const struct port *own = fabric ? &fabric->ports.at[fabric->origin] : NULL;
    bool lacks_key = own && !has_our_key(sweep, own, smp_m_key(&smp));
    unsigned level = lacks_key ? port_info_m_key_protect_bits(&own->info) : 0;
    if (lacks_key && (mad_method(request->mad) == METHOD_SET || level > 1))
        return;
    mad_make_reply(smp_edit_header(&smp), answer_sm_info(election, &smp));
    if (level && election->rules.key_is_required)
        sm_info_set_sm_key((struct sm_info *)smp_edit_data(&smp), 0);
    send_back(port, request, &smp);
}

const struct notice *agent_handle(struct mad_port *port, struct election *election,
                                  const struct sweep *sweep, const struct datagram *request)
{
    if (!class_is_smp(mad_mgmt_class(request->mad)) || request->length < MAD_SIZE)
        return NULL;
    struct smp smp = *(const struct smp *)request->mad;
    struct mad *header = smp_edit_header(&smp);
    if (mad_method(header) == METHOD_GET || mad_method(header) == METHOD_SET) {
        answer(port, election, sweep, request);
    } else if (mad_method(header) == METHOD_TRAP && mad_attribute(header) == ATTR_NOTICE) {
        mad_set_method(header, METHOD_TRAP_REPRESS);
        smp_set_m_key(&smp, key_of(sweep, request->address.lid));
        send_back(port, request, &smp);
        return (const struct notice *)smp_data((const struct smp *)request->mad);
    }
    return NULL;
}

void agent_announce(struct mad_port *port, const struct fabric *fabric)
{
    const struct port *origin = &fabric->ports.at[fabric->origin];
    struct mad_port_view view;
    port->ops->view(port, &view);
    if (!view.lid || !view.sm_lid)
        return;
    struct smp smp = {0};
    struct mad *header = smp_edit_header(&smp);
    mad_set_base_version(header, MAD_BASE_VERSION);
    mad_set_mgmt_class(header, CLASS_SMP_LID);
    mad_set_class_version(header, SMP_CLASS_VERSION);
    mad_set_method(header, METHOD_TRAP);
    mad_set_tid(header, 1);
    mad_set_attribute(header, ATTR_NOTICE);

    struct notice *notice = (struct notice *)smp_edit_data(&smp);
    notice_set_is_generic(notice, 1);
    notice_set_type(notice, NOTICE_INFO);
    notice_set_producer_type(notice, port_node(fabric, origin)->type);
    notice_set_trap_number(notice, TRAP_LOCAL_CHANGE);
    notice_set_issuer_lid(notice, view.lid);
    struct trap_local_change *change = notice_edit_local_change(notice);
    trap_local_change_set_lid(change, view.lid);
    trap_local_change_set_other_changes(change, 1);
    trap_local_change_set_capability_mask(change, port_info_capability_mask(&origin->info));
    trap_local_change_set_change_flags(change, CHANGED_SM_PRIORITY);
    port->ops->send(
        port, &(struct datagram){{.lid = view.sm_lid, .sl = view.sm_sl}, header, MAD_SIZE, false},
        0);
}
