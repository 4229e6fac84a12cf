#include "base/clock.h"
#include "capture/summary.h"
#include "wire/words.h"

static int descending(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

/* What is lost costs a whole timeout, so it outweighs any slow reply. */
static int by_trouble(const struct tally *a, const struct tally *b)
{
    return descending(a->unanswered + a->retries, b->unanswered + b->retries)
               ?: descending(a->waited, b->waited) ?: descending(a->requests, b->requests);
}

static int subject_order(const void *a, const void *b)
{
    return by_trouble(&((const struct subject *)a)->tally, &((const struct subject *)b)->tally);
}

static int asked_order(const void *a, const void *b)
{
    return by_trouble(&(*(struct party *const *)a)->asked, &(*(struct party *const *)b)->asked);
}

static int sender_order(const void *a, const void *b)
{
    return descending((*(struct party *const *)a)->sent, (*(struct party *const *)b)->sent);
}

static int refusal_order(const void *a, const void *b)
{
    return descending(((const struct refusal *)a)->count, ((const struct refusal *)b)->count);
}

static void out_tally(struct out *out, const struct tally *tally)
{
    uint64_t answered = tally->requests - tally->unanswered;
    out_uint(out, "requests", tally->requests);
    out_uint(out, "retries", tally->retries);
    out_uint(out, "unanswered", tally->unanswered);
    out_uint(out, "errors", tally->errors);
    if (!answered)
        return;
    out_real(out, "mean_ms", (double)tally->waited / (double)answered / MILLISECOND, 3);
    out_real(out, "longest_ms", (double)tally->longest / MILLISECOND, 3);
}

static void out_party(struct out *out, const char *key, const struct party *party)
{
    char text[SPELLING_SIZE];
    if (party->is_described)
        out_text(out, key, party->description,
                 strnlen(party->description, sizeof party->description));
    else
        out_word(out, key, text, (size_t)(address_spell(text, &party->address) - text));
}

static void out_identity(struct out *out, const struct party *party)
{
    if (party->lid)
        out_uint(out, "lid", party->lid);
    if (party->guid)
        out_guid(out, "guid", party->guid);
}

static void out_ends(struct summary *summary, struct out *out, const struct question *question)
{
    out_party(out, "from", roster_find(&summary->roster, &question->from, question->tid));
    out_party(out, "to", roster_find(&summary->roster, &question->to, question->tid));
}

static void report_totals(const struct summary *summary, struct out *out)
{
    out_uint(out, "packets", summary->packets);
    out_real(out, "seconds",
             summary->packets ? (double)(summary->last_time - summary->first_time) / SECOND : 0, 6);
    out_tally(out, &summary->total);
    out_uint(out, "stray_replies", summary->stray_replies);
    out_uint(out, "malformed", summary->malformed);
    out_uint(out, "bad_crcs", summary->bad_crcs);
    out_uint(out, "dropped_from_capture", summary->dropped);
}

static void report_subjects(const struct summary *summary, struct out *out)
{
    size_t count = summary->subjects.count;
    struct subject *sorted = alloc_copy(summary->subjects.at, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, subject_order);
    out_table(out, "by_attribute");
    for (size_t i = 0; i < count && sorted[i].tally.requests; i++) {
        out_object(out, NULL);
        out_string(out, "request", sorted[i].name);
        out_tally(out, &sorted[i].tally);
        out_end(out);
    }
    out_end(out);
    free(sorted);
}

static void report_parties(const struct summary *summary, struct out *out)
{
    size_t count = summary->roster.parties.count;
    struct party **sorted = NEW_ARRAY(struct party *, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &summary->roster.parties.at[i];
    size_t listed = earlier(count, summary->listed);

    qsort(sorted, count, sizeof *sorted, asked_order);
    out_table(out, "by_node");
    for (size_t i = 0; i < listed && sorted[i]->asked.requests; i++) {
        out_object(out, NULL);
        out_party(out, "node", sorted[i]);
        out_tally(out, &sorted[i]->asked);
        out_identity(out, sorted[i]);
        out_end(out);
    }
    out_end(out);

    qsort(sorted, count, sizeof *sorted, sender_order);
    out_table(out, "noisiest_senders");
    for (size_t i = 0; i < listed && sorted[i]->sent; i++) {
        out_object(out, NULL);
        out_party(out, "node", sorted[i]);
        out_uint(out, "packets", sorted[i]->sent);
        out_uint(out, "traps", sorted[i]->traps);
        out_identity(out, sorted[i]);
        out_end(out);
    }
    out_end(out);
    free(sorted);
}

static void report_refusals(struct summary *summary, struct out *out)
{
    if (summary->refusals.count)
        qsort(summary->refusals.at, summary->refusals.count, sizeof(struct refusal), refusal_order);
    out_table(out, "error_statuses");
    FOR_EACH (refusal, summary->refusals) {
        out_object(out, NULL);
        out_string(out, "request", summary->subjects.at[refusal->first.subject].name);
        out_hex(out, "status", refusal->status, 4);
        out_string(out, "meaning", status_words(refusal->mgmt_class, refusal->status));
        out_uint(out, "count", refusal->count);
        out_uint(out, "first_packet", refusal->first.number);
        out_ends(summary, out, &refusal->first);
        out_end(out);
    }
    out_end(out);
}

static void report_unanswered(struct summary *summary, struct out *out)
{
    out_table(out, "never_answered");
    FOR_EACH (question, summary->unanswered) {
        out_object(out, NULL);
        out_uint(out, "packet", question->number);
        out_string(out, "request", summary->subjects.at[question->subject].name);
        out_uint(out, "retries", question->retries);
        out_ends(summary, out, question);
        out_end(out);
    }
    out_end(out);
}

void summary_report(struct summary *summary, struct out *out)
{
    pairing_give_up_all(summary->pairing);
    out_object(out, NULL);
    report_totals(summary, out);
    report_subjects(summary, out);
    report_parties(summary, out);
    report_refusals(summary, out);
    report_unanswered(summary, out);
    out_end(out);
}
