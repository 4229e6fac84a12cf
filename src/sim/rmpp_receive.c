#include "sim/rmpp.h"

#define LONGEST_RECEPTION (40 * SECOND)
#define LINGER (10 * SECOND)

enum {
    WINDOW = 64,            /* the kernel's receive queue over 8; `early` has a bit for each */
    MOST_RECEPTIONS = 4096, /* beyond this a client's oldest is forgotten */
};

/* A message that is arriving, or that did so lately and whose repeats are only acknowledged. */
struct reception {
    struct reception *next; /* in its bucket */
    TAILQ_ENTRY(reception) by_age;
    struct sim_client *client;
    struct mad header;
    uint16_t slid;
    uint8_t agent;

    struct packet *message; /* NULL once it is whole */
    uint32_t received;      /* all segments up to this one */
    uint64_t early;         /* bit n: segment received + 1 + n is here too */
    uint32_t acknowledged;
    uint32_t window_end;
    uint32_t last; /* 0 until the last segment is seen */
    uint32_t pad;
    struct timer timer;
};

static struct reception **bucket_of(struct sim_client *client, const struct mad *mad)
{
    return &client->receptions[tid_bucket(mad_tid(mad))];
}

static struct reception *find(struct sim_client *client, struct packet *packet)
{
    const struct mad *mad = packet_mad(packet);
    struct reception *reception = *bucket_of(client, mad);
    for (; reception; reception = reception->next) {
        const struct mad *known = &reception->header;
        if (mad_tid(known) == mad_tid(mad) && reception->slid == packet->slid &&
            reception->agent == packet->agent && mad_mgmt_class(known) == mad_mgmt_class(mad) &&
            mad_class_version(known) == mad_class_version(mad) &&
            mad_method(known) == mad_method(mad))
            break;
    }
    return reception;
}

static struct packet *take_message(struct reception *reception)
{
    struct packet *message = reception->message;
    reception->client->held_bytes -= message->room;
    reception->message = NULL;
    return message;
}

static void forget(struct reception *reception)
{
    struct sim_client *client = reception->client;
    struct reception **link = bucket_of(client, &reception->header);
    while (*link != reception)
        link = &(*link)->next;
    *link = reception->next;
    TAILQ_REMOVE(&client->receptions_by_age, reception, by_age);
    client->reception_count--;
    timer_cancel(&client->sim->timers, &reception->timer);
    if (reception->message)
        packet_free(client->sim, take_message(reception));
    free(reception);
}

void rmpp_cancel_receives(struct sim_client *client, unsigned agent)
{
    for (struct reception *reception = TAILQ_FIRST(&client->receptions_by_age), *next; reception;
         reception = next) {
        next = TAILQ_NEXT(reception, by_age);
        if (reception->agent == agent)
            forget(reception);
    }
}

static void expire(struct sim *sim, struct timer *timer)
{
    (void)sim;
    struct reception *reception = TIMER_OWNER(timer, struct reception, timer);
    if (reception->message)
        rmpp_refuse(reception->client, reception->message, RMPP_TOOK_TOO_LONG);
    forget(reception);
}

/* The message starts as a copy of its first segment, which keeps its headers and its sender. */
static struct reception *begin(struct sim_client *client, struct packet *first)
{
    if (client->reception_count == MOST_RECEPTIONS)
        forget(TAILQ_FIRST(&client->receptions_by_age));
    struct reception **bucket = bucket_of(client, packet_mad(first));
    struct reception *reception = NEW(struct reception);
    *reception = (struct reception){
        .next = *bucket,
        .client = client,
        .header = *packet_mad(first),
        .slid = first->slid,
        .agent = first->agent,
        .message = memcpy(packet_new(client->sim), first, sizeof *first + MAD_SIZE),
        .window_end = 1,
        .timer.fire = expire,
    };
    *bucket = reception;
    TAILQ_INSERT_TAIL(&client->receptions_by_age, reception, by_age);
    client->reception_count++;
    client->held_bytes += MAD_SIZE;
    timer_set(&client->sim->timers, &reception->timer, client->sim->now + LONGEST_RECEPTION);
    return reception;
}

static bool make_room(struct reception *reception, size_t needed)
{
    struct sim_client *client = reception->client;
    size_t had = reception->message->room;
    if (needed <= had)
        return true;
    size_t room = needed + needed / 2;
    if (needed > SIM_MAX_MESSAGE + MAD_SIZE || client->held_bytes + room - had > SIM_MAX_HELD)
        return false;
    reception->message = alloc_resize(reception->message, 1, sizeof(struct packet) + room);
    reception->message->room = (uint32_t)room;
    client->held_bytes += room - had;
    return true;
}

static bool store(struct reception *reception, struct packet *packet)
{
    const struct rmpp *rmpp = packet_rmpp(packet);
    uint32_t number = rmpp_segment(rmpp);
    size_t offset = rmpp_data_offset(mad_mgmt_class(&reception->header));
    size_t size = MAD_SIZE - offset;
    if (!make_room(reception, offset + number * size))
        return false;
    memcpy(reception->message->bytes + offset + (number - 1) * size, packet->bytes + offset, size);

    if (rmpp_flags(rmpp) & RMPP_LAST && (!reception->last || number < reception->last)) {
        uint32_t pad = RMPP_PAYLOAD - rmpp_length(rmpp);
        reception->last = number;
        reception->pad = pad <= size ? pad : 0;
    }
    reception->early |= UINT64_C(1) << (number - reception->received - 1);
    for (; reception->early & 1; reception->early >>= 1)
        reception->received++;
    return true;
}

static void acknowledge(struct reception *reception, const struct packet *packet)
{
    reception->acknowledged = reception->received;
    rmpp_acknowledge(reception->client, packet, reception->received, reception->window_end);
}

static struct packet *complete(struct reception *reception)
{
    struct sim *sim = reception->client->sim;
    struct packet *message = take_message(reception);
    uint32_t offset = rmpp_data_offset(mad_mgmt_class(&reception->header));
    message->length = offset + reception->last * (MAD_SIZE - offset) - reception->pad;
    reception->received = reception->last;
    acknowledge(reception, message);
    timer_set(&sim->timers, &reception->timer, sim->now + LINGER);
    return message;
}

static struct packet *take_segment(struct sim_client *client, struct packet *packet)
{
    const struct rmpp *rmpp = packet_rmpp(packet);
    uint32_t number = rmpp_segment(rmpp);
    if (rmpp_status(rmpp) || (number == 1) != !!(rmpp_flags(rmpp) & RMPP_FIRST)) {
        rmpp_refuse(client, packet, rmpp_status(rmpp) ? RMPP_BAD_STATUS : RMPP_BAD_SEGMENT);
        return NULL;
    }
    struct reception *reception = find(client, packet);
    if (!reception && number == 1)
        reception = begin(client, packet);
    if (!reception || number > reception->window_end)
        return NULL;
    if (number <= reception->acknowledged || !reception->message)
        acknowledge(reception, packet);
    if (number <= reception->received || !reception->message)
        return NULL;

    if (!store(reception, packet)) {
        rmpp_refuse(client, packet, RMPP_NO_RESOURCES);
        forget(reception);
        return NULL;
    }
    if (reception->last && reception->received >= reception->last)
        return complete(reception);
    if (reception->received == reception->window_end) {
        reception->window_end += WINDOW;
        acknowledge(reception, packet);
    }
    return NULL;
}

struct packet *rmpp_receive(struct sim_client *client, struct packet *packet)
{
    struct packet *message = NULL;
    const struct rmpp *rmpp = packet_rmpp(packet);
    if (rmpp_version(rmpp) == RMPP_VERSION && rmpp_type(rmpp) == RMPP_DATA)
        message = take_segment(client, packet);
    else
        rmpp_steer(client, packet);
    packet_free(client->sim, packet);
    return message;
}
