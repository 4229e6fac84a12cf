#include "sa/query.h"

enum { LID_COMPONENT = 1, RECORD_ALIGNMENT = 8 };

void query_match_except(struct query *query, uint64_t components)
{
    wire_match_compile(&query->match, query->kind->layout, query->record, query->mask & ~components,
                       0);
}

void query_choose_ends(struct query *query)
{
    query->end = query->view->ends.count;
    if (!query_has(query, LID_COMPONENT))
        return;
    const struct end *end = view_end_at(query->view, (unsigned)wire_get(query->record, 0, 16));
    query->next = end ? (uint32_t)(end - query->view->ends.at) : 0;
    query->end = end ? query->next + 1 : 0;
}

unsigned query_begin_by_lid(struct query *query)
{
    query_choose_ends(query);
    query_match_except(query, LID_COMPONENT);
    return 0;
}

const struct end *query_visible_end(const struct query *query, uint32_t subject)
{
    const struct end *end = &query->view->ends.at[subject];
    return view_sees(query->view, query->asker, end) ? end : NULL;
}

void query_add(struct query *query, const void *record)
{
    static const uint8_t zeros[RECORD_ALIGNMENT];
    size_t size =
        query->kind == &multipath_kind ? sizeof(struct path_record) : query->kind->layout->size;
    if (query->count == query->enough)
        return;
    buffer_add(&query->reply, record, size);
    if (size % RECORD_ALIGNMENT)
        buffer_add(&query->reply, zeros, -size % RECORD_ALIGNMENT);
    query->count++;
    query->work++;
}

void query_offer(struct query *query, const void *record)
{
    query->work++;
    if (wire_matches(&query->match, record))
        query_add(query, record);
}
