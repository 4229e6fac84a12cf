/* The calls that read and fill the header of a program's buffer. */
#include <stdio.h>
#include <unistd.h>

#include "shim/library.h"

static atomic_bool has_pkey_index;
static atomic_int debug_level;

void shim_enable_pkey_index(void)
{
    has_pkey_index = true;
}

/* A program that sizes its buffers before it opens a port goes as wrong here as on hardware. */
size_t umad_size(void)
{
    return has_pkey_index ? sizeof(struct ib_user_mad)
                          : offsetof(struct ib_user_mad, addr.pkey_index);
}

void *umad_get_mad(void *umad)
{
    return (uint8_t *)umad + umad_size();
}

int umad_status(void *umad)
{
    return (int)((struct ib_user_mad *)umad)->status;
}

ib_mad_addr_t *umad_get_mad_addr(void *umad)
{
    return &((struct ib_user_mad *)umad)->addr;
}

int umad_set_addr_net(void *umad, __be16 dlid, __be32 dqp, int sl, __be32 qkey)
{
    ib_mad_addr_t *address = umad_get_mad_addr(umad);
    address->lid = dlid;
    address->qpn = dqp;
    address->sl = (uint8_t)sl;
    address->qkey = qkey;
    return 0;
}

int umad_set_addr(void *umad, int dlid, int dqp, int sl, int qkey)
{
    return umad_set_addr_net(umad, htobe16((uint16_t)dlid), htobe32((uint32_t)dqp), sl,
                             htobe32((uint32_t)qkey));
}

/* The flow label comes in host order, and the GID index is left alone. */
int umad_set_grh(void *umad, void *mad_addr)
{
    ib_mad_addr_t *address = umad_get_mad_addr(umad);
    const ib_mad_addr_t *from = mad_addr;
    address->grh_present = from != NULL;
    if (from) {
        address->ib_gid = from->ib_gid;
        address->flow_label = htobe32(from->flow_label);
        address->hop_limit = from->hop_limit;
        address->traffic_class = from->traffic_class;
    }
    return 0;
}

int umad_set_pkey(void *umad, int pkey_index)
{
    if (has_pkey_index)
        umad_get_mad_addr(umad)->pkey_index = (uint16_t)pkey_index;
    return 0;
}

int umad_get_pkey(void *umad)
{
    return has_pkey_index ? umad_get_mad_addr(umad)->pkey_index : 0;
}

int umad_debug(int level)
{
    if (level >= 0)
        debug_level = level;
    return debug_level;
}

void umad_addr_dump(ib_mad_addr_t *addr)
{
    char gid[INET6_ADDRSTRLEN];
    fprintf(stderr,
            "ibwarn: [%d] qpn %u qkey 0x%x lid %u sl %u grh_present %u gid_index %u hop_limit %u "
            "traffic_class %u flow_label 0x%x pkey_index 0x%x gid %s\n",
            getpid(), be32toh(addr->qpn), be32toh(addr->qkey), be16toh(addr->lid), addr->sl,
            addr->grh_present, addr->gid_index, addr->hop_limit, addr->traffic_class,
            addr->flow_label, addr->pkey_index, inet_ntop(AF_INET6, addr->gid, gid, sizeof gid));
}

void umad_dump(void *umad)
{
    struct ib_user_mad *message = umad;
    fprintf(stderr, "ibwarn: [%d] agent id %u status %x timeout %u\n", getpid(), message->agent_id,
            message->status, message->timeout_ms);
    umad_addr_dump(&message->addr);
}
