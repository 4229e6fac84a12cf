#include "scan/key_choice.h"

/* A wrong key is counted and trapped, so a key that has worked is doubted only now and then. */
enum { ATTEMPTS_PER_DOUBT = 4 };

static uint64_t shown_key(const struct fabric *fabric, uint32_t port)
{
    return port_info_m_key(&port_end(fabric, &fabric->ports.at[port])->info);
}

/* While a key is being changed, a port most likely has the one of the switch before it. */
static struct key_guesses guess(const struct scan *scan, uint32_t index)
{
    const struct fabric *fabric = &scan->fabric;
    const struct port *end = port_end(fabric, &fabric->ports.at[index]);
    struct key_guesses guesses = keyring_guess(scan->keys, end->guid, shown_key(fabric, index));
    uint32_t before = end->number ? end->peer : scan->nodes.at[end->node].through;
    for (unsigned i = 1; before != NONE && !shown_key(fabric, index) && i < guesses.count; i++)
        if (guesses.at[i] == shown_key(fabric, before))
            return keyring_guess(scan->keys, end->guid, guesses.at[i]);
    return guesses;
}

uint64_t key_for_attempt(const struct scan *scan, uint32_t port, bool is_probe, unsigned attempt)
{
    uint64_t shown = shown_key(&scan->fabric, port);
    const struct port *end = port_end(&scan->fabric, &scan->fabric.ports.at[port]);
    bool is_open = !is_probe && end->has_info && !port_info_m_key_protect_bits(&end->info);
    if (!scan->keys || (!attempt && (shown || is_open)))
        return shown;
    struct key_guesses guesses = is_probe ? keyring_guess(scan->keys, 0, shown) : guess(scan, port);
    if (guesses.count < 2)
        return guesses.at[0];
    if (is_probe || !shown)
        return guesses.at[attempt % guesses.count];
    if (attempt % ATTEMPTS_PER_DOUBT != 2)
        return shown;
    return guesses.at[1 + attempt / ATTEMPTS_PER_DOUBT % (guesses.count - 1)];
}

uint64_t key_to_try_next(const struct scan *scan, uint32_t port, const struct smp *reply,
                         uint64_t tried)
{
    const struct port_info *info = (const struct port_info *)smp_data(reply);
    if (!scan->keys || mad_attribute(smp_header(reply)) != ATTR_PORT_INFO ||
        !port_info_m_key_protect_bits(info) || port_info_m_key(info) ||
        !port_is_end(&scan->fabric, &scan->fabric.ports.at[port]))
        return 0;
    struct key_guesses guesses = guess(scan, port);
    for (unsigned i = 0; i + 1 < guesses.count; i++)
        if (guesses.at[i] == tried)
            return guesses.at[i + 1];
    return 0;
}
