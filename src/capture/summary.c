#include "capture/summary.h"

#include "base/clock.h"

static void charge(struct summary *summary, const struct question *question, struct tally outcome)
{
    tally_add(&summary->total, &outcome);
    tally_add(&summary->subjects.at[question->subject].tally, &outcome);
    tally_add(&roster_find(&summary->roster, &question->to, question->tid)->asked, &outcome);
}

static void give_up(void *context, const struct question *question)
{
    struct summary *summary = context;
    charge(summary, question,
           (struct tally){.requests = 1, .retries = question->retries, .unanswered = 1});
    if (summary->unanswered.count < summary->listed)
        ARRAY_PUSH(summary->unanswered, *question);
}

struct summary *summary_create(unsigned listed)
{
    struct summary *summary = NEW(struct summary);
    summary->listed = listed;
    summary->first_time = NEVER;
    summary->pairing = pairing_create(give_up, summary);
    ARRAY_PUSH(summary->subjects, (struct subject){.name = "(all others)"});
    return summary;
}

void summary_destroy(struct summary *summary)
{
    pairing_destroy(summary->pairing);
    roster_free(&summary->roster);
    ARRAY_FREE(summary->subjects);
    ARRAY_FREE(summary->refusals);
    ARRAY_FREE(summary->unanswered);
    guid_map_free(&summary->subject_by_key);
    guid_map_free(&summary->refusal_by_key);
    free(summary);
}

static uint32_t subject_of(struct summary *summary, const struct packet *request)
{
    const struct mad *mad = request->wire.mad;
    uint64_t key = UINT64_C(1) << 63 | (uint64_t)mad_base_version(mad) << 32 |
                   (uint64_t)mad_mgmt_class(mad) << 24 | (uint64_t)mad_method(mad) << 16 |
                   mad_attribute(mad);
    uint32_t index = guid_map_get(&summary->subject_by_key, key);
    if (index != NONE || summary->subjects.count > MOST_SUBJECTS)
        return index == NONE ? 0 : index;
    struct subject subject = {0};
    spell_subject(subject.name, request);
    guid_map_put(&summary->subject_by_key, key, summary->subjects.count);
    ARRAY_PUSH(summary->subjects, subject);
    return summary->subjects.count - 1;
}

static void count_refusal(struct summary *summary, const struct question *question,
                          const struct mad *reply)
{
    uint64_t key = (uint64_t)question->subject << 16 | mad_result(reply);
    uint32_t index = guid_map_get(&summary->refusal_by_key, key);
    if (index != NONE) {
        summary->refusals.at[index].count++;
    } else if (summary->refusals.count < MOST_REFUSALS) {
        guid_map_put(&summary->refusal_by_key, key, summary->refusals.count);
        ARRAY_PUSH(summary->refusals,
                   (struct refusal){mad_mgmt_class(reply), mad_result(reply), 1, *question});
    }
}

static void take_reply(struct summary *summary, const struct packet *reply, bool chosen)
{
    const struct question *question = pairing_answer(summary->pairing, reply);
    if (!question) {
        summary->stray_replies += chosen;
        return;
    }
    uint64_t waited = reply->wire.time - earlier(question->time, reply->wire.time);
    bool is_refusal = mad_result(reply->wire.mad) != 0;
    charge(summary, question,
           (struct tally){.requests = 1,
                          .retries = question->retries,
                          .errors = is_refusal,
                          .waited = waited,
                          .longest = waited});
    if (is_refusal)
        count_refusal(summary, question, reply->wire.mad);
}

static void count_packet(struct summary *summary, const struct dissection *wire)
{
    summary->packets++;
    summary->first_time = earlier(summary->first_time, wire->time);
    if (wire->time > summary->last_time)
        summary->last_time = wire->time;
    summary->malformed += wire->malformed != NULL;
    summary->bad_crcs += wire->icrc == CRC_BAD || wire->vcrc == CRC_BAD;
}

void summary_add(struct summary *summary, const struct packet *packet, bool chosen)
{
    const struct mad *mad = packet->wire.mad;
    summary->dropped += packet->wire.lost_before;
    if (chosen)
        count_packet(summary, &packet->wire);
    if (dissection_is_faulty(&packet->wire))
        return;
    roster_learn(&summary->roster, packet);
    enum role role = packet_role(packet);
    if (role == ROLE_REPLY)
        take_reply(summary, packet, chosen);
    if (!chosen || role == ROLE_REPLY || role == ROLE_CONTINUATION)
        return;
    struct party *sender = roster_find(&summary->roster, &packet->from, mad ? mad_tid(mad) : 0);
    sender->sent++;
    sender->traps += mad && mad_method(mad) == METHOD_TRAP;
    if (!mad || role != ROLE_REQUEST)
        return;
    const struct question *answered =
        pairing_ask(summary->pairing, packet, subject_of(summary, packet));
    if (answered)
        charge(summary, answered, (struct tally){.retries = 1});
}
