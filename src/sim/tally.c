#include "sim/tally.h"

#include "sim/device.h"
#include "sim/trap.h"

/* From the link header through the invariant CRC. */
enum { DATAGRAM_WORDS = 72 };

static const struct {
    const char *name;
    uint8_t whole;
} counters[SIM_COUNTERS] = {
#define COUNTER_ROW(id, name, whole) [SIM_##id] = {#name, SIM_##whole},
    SIM_COUNTER_ROWS(COUNTER_ROW)};

const char *sim_counter_name(enum sim_counter counter)
{
    return counters[counter].name;
}

static uint64_t value_now(const struct sim *sim, const struct tally *tally)
{
    double risen = tally->rate * (double)(sim->now - tally->since) / SECOND;
    return add_saturating(tally->total, risen < 0x1p64 ? (uint64_t)risen : UINT64_MAX);
}

static void set_rate(const struct sim *sim, struct tally *tally, double rate)
{
    tally->total = value_now(sim, tally);
    tally->since = sim->now;
    tally->rate = rate;
}

static struct tally *tally_of(struct device_port *port, struct tally_key key)
{
    struct port_memory *memory = port_memory(port);
    FOR_EACH (tally, memory->tallies)
        if (!memcmp(&tally->key, &key, sizeof key))
            return tally;
    ARRAY_PUSH(memory->tallies, (struct tally){.key = key});
    return &memory->tallies.at[memory->tallies.count - 1];
}

static void add(struct device_port *port, enum sim_counter counter, uint8_t lane, uint64_t amount)
{
    struct tally *tally = tally_of(port, (struct tally_key){(uint8_t)counter, lane, lane, false});
    tally->total = add_saturating(tally->total, amount);
}

void tally_event(struct sim *sim, struct device_port *port, enum sim_counter counter)
{
    if (!device_of(sim, port)->off)
        add(port, counter, NO_LANE, 1);
}

void tally_add_rate(struct sim *sim, struct device_port *port, struct tally_key key, double rate)
{
    if (rate <= 0)
        return;
    struct tally *tally = tally_of(port, key);
    set_rate(sim, tally, tally->rate + rate);
}

void tally_stop_flows(struct sim *sim, struct device_port *port)
{
    if (!port->memory)
        return;
    FOR_EACH (tally, port->memory->tallies)
        if (tally->key.of_flows)
            set_rate(sim, tally, 0);
}

void tally_close_link(struct sim *sim, struct device_port *port)
{
    uint64_t sent = sim->hops[index_of(sim, port)].sent;
    if (!sent)
        return;
    add(port, SIM_UNICAST_XMIT_PKTS, NO_LANE, sent);
    add(port, SIM_XMIT_DATA, NO_LANE, sent * DATAGRAM_WORDS);
    add(&sim->ports[port->cable], SIM_UNICAST_RCV_PKTS, NO_LANE, sent);
    add(&sim->ports[port->cable], SIM_RCV_DATA, NO_LANE, sent * DATAGRAM_WORDS);
}

static void include(struct reading *reading, unsigned counter, uint64_t amount)
{
    for (; counter != SIM_NO_COUNTER; counter = counters[counter].whole)
        reading->of[counter] = add_saturating(reading->of[counter], amount);
}

static bool passes(struct tally_key key, enum tally_filter filter, unsigned lane)
{
    switch (filter) {
    case TALLY_FLOWS:
        return key.vl != NO_LANE;
    case TALLY_OF_SL:
        return key.sl == lane;
    case TALLY_OF_VL:
        return key.vl == lane;
    default:
        return true;
    }
}

void tally_read(const struct sim *sim, const struct device_port *port, enum tally_filter filter,
                unsigned lane, struct reading *reading)
{
    *reading = (struct reading){0};
    if (filter == TALLY_ALL && port->cable != NONE) {
        uint64_t sent = sim->hops[index_of(sim, port)].sent, received = sim->hops[port->cable].sent;
        include(reading, SIM_UNICAST_XMIT_PKTS, sent);
        include(reading, SIM_XMIT_DATA, sent * DATAGRAM_WORDS);
        include(reading, SIM_UNICAST_RCV_PKTS, received);
        include(reading, SIM_RCV_DATA, received * DATAGRAM_WORDS);
    }
    if (!port->memory)
        return;
    FOR_EACH (tally, port->memory->tallies)
        if (passes(tally->key, filter, lane))
            include(reading, tally->key.counter, value_now(sim, tally));
}

void sim_count(struct sim *sim, uint32_t port, enum sim_counter counter, uint64_t amount)
{
    if (!amount)
        return;
    add(&sim->ports[port], counter, 0, amount);
    trap_threshold(sim, &sim->ports[port], counter);
}

void sim_count_steadily(struct sim *sim, uint32_t port, enum sim_counter counter, double rate)
{
    set_rate(sim, tally_of(&sim->ports[port], (struct tally_key){.counter = (uint8_t)counter}),
             rate);
    if (rate > 0)
        trap_threshold(sim, &sim->ports[port], counter);
}

uint64_t sim_counted(const struct sim *sim, uint32_t port, enum sim_counter counter)
{
    struct reading reading;
    tally_read(sim, &sim->ports[port], TALLY_ALL, 0, &reading);
    return reading.of[counter];
}
