/* A master that sends a standby anything at all as its update, with a good tag: an input is the
 * number of a part, and its bytes. The standby then takes over with whatever it has accepted. */
#include "fuzz/fuzz.h"
#include "sm/sync.h"
#include "support/rig.h"

static struct buffer input;

WRAP(sync_serve);

static struct buffer forge_update(const struct sync_request *request, uint64_t master_guid)
{
    struct buffer update = {0};
    buffer_add(&update, &(struct sync_update){0}, sizeof(struct sync_update));
    buffer_add(&update, input.bytes + 1, input.length - 1);
    struct sync_update *head = (struct sync_update *)update.bytes;
    uint8_t part = (uint8_t)input.bytes[0];
    sync_update_set_master_guid(head, master_guid);
    sync_update_set_length(head, part % SYNC_MOST_PARTS, input.length - 1 + (part >> 7));
    sync_tag_update(&(struct secret){0}, sync_request_nonce(request), &update,
                    (uint8_t *)update.bytes);
    return update;
}

/* The real master then serves it as the update that it had begun. */
void wrap_sync_serve(struct sync_source *source, struct mad_port *port, const struct sweep *sweep,
                     const struct datagram *request, uint64_t now)
{
    const struct sync_request *wish =
        (const void *)vendor_mad_data((const struct vendor_mad *)request->mad);
    struct sync_offer *offer = source->offers;
    buffer_free(&offer->update);
    offer->guid = sync_request_port_guid(wish);
    offer->update = forge_update(wish, port->guid);
    memcpy(offer->nonce, sync_request_nonce(wish), sizeof offer->nonce);
    real_sync_serve(source, port, sweep, request, now);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct rig rig;
    if (size < 2)
        return 0;
    input = (struct buffer){.bytes = (char *)bytes, .length = size};
    rig_open(&rig, "fattree2:2");
    struct rig_manager *master = rig_start(&rig, "node00000", MANAGER_DEFAULTS);
    rig_run(&rig, MILLISECOND);
    rig_start(&rig, "node00001", MANAGER_DEFAULTS);
    rig_run(&rig, 500 * MILLISECOND);
    rig_kill(master);
    rig_run(&rig, 11 * SECOND);
    rig_close(&rig);
    return 0;
}
