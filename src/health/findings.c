#include "health/findings.h"

#include "base/buffer.h"

struct finding *findings_add(struct findings *findings, enum finding_kind kind, uint32_t port,
                             const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    uint32_t serial = findings->list.count;
    ARRAY_PUSH(findings->list,
               (struct finding){.kind = kind, .port = port, .text = text.bytes, .serial = serial});
    return &findings->list.at[serial];
}

void findings_repeat(struct findings *findings, const struct finding *finding, uint32_t port)
{
    struct finding *copy = findings_add(findings, finding->kind, port, "%s", finding->text);
    copy->weight = finding->weight;
    copy->fix = finding->fix ? alloc_printf("%s", finding->fix) : NULL;
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

void findings_sort(struct findings *findings)
{
    if (findings->list.count)
        qsort(findings->list.at, findings->list.count, sizeof(struct finding), compare_findings);
}

uint32_t findings_count(const struct findings *findings, enum severity severity)
{
    uint32_t count = 0;
    FOR_EACH (finding, findings->list)
        count += finding_type(finding->kind)->severity == severity;
    return count;
}

void findings_free(struct findings *findings)
{
    FOR_EACH (finding, findings->list) {
        free(finding->text);
        free(finding->fix);
    }
    ARRAY_FREE(findings->list);
}

static void out_link_end(struct out *out, const struct fabric *fabric, const struct port *port)
{
    const struct node *node = port_node(fabric, port);
    out_object(out, NULL);
    out_string(out, "node", node_title(node));
    out_guid(out, "guid", node_guid(node));
    out_uint(out, "port", port->number);
    out_uint(out, "lid", port_end(fabric, port)->lid);
    out_end(out);
}

static void out_case(struct out *out, const struct finding *finding, const struct fabric *fabric)
{
    out_object(out, NULL);
    out_string(out, "message", finding->text);
    out_string(out, "fix", finding->fix ? finding->fix : finding_type(finding->kind)->advice);
    out_list(out, "ends");
    if (finding->port != NONE) {
        const struct port *port = &fabric->ports.at[finding->port];
        out_link_end(out, fabric, port);
        if (port->peer != NONE)
            out_link_end(out, fabric, port_peer(fabric, port));
    }
    out_end(out);
    out_end(out);
}

static void out_for_programs(struct out *out, const struct finding *first, uint32_t count,
                             uint32_t shown, const struct fabric *fabric)
{
    const struct finding_type *type = finding_type(first->kind);
    out_string(out, "kind", type->word);
    out_string(out, "severity", severity_word(type->severity));
    out_string(out, "title", type->title);
    out_uint(out, "count", count);
    out_list(out, "cases");
    for (uint32_t i = 0; i < shown; i++)
        out_case(out, &first[i], fabric);
    out_end(out);
}

static void out_for_people(struct out *out, const struct finding *first, uint32_t count,
                           uint32_t shown)
{
    const struct finding_type *type = finding_type(first->kind);
    char *heading = alloc_printf("%s: %s (%u)", severity_word(type->severity), type->title, count);
    out_list(out, heading);
    for (uint32_t i = 0; i < shown; i++) {
        out_string(out, NULL, first[i].text);
        if (first[i].fix)
            out_printf(out, NULL, "  fix: %s", first[i].fix);
    }
    if (shown < count)
        out_printf(out, NULL, "and %u more alike (--all lists them)", count - shown);
    if (!first->fix)
        out_printf(out, NULL, "fix: %s", type->advice);
    out_end(out);
    free(heading);
}

void findings_out(struct out *out, const struct findings *findings, const struct fabric *fabric,
                  uint32_t shown, bool for_programs)
{
    out_list(out, for_programs ? "findings" : NULL);
    for (uint32_t start = 0, count; start < findings->list.count; start += count) {
        const struct finding *first = &findings->list.at[start];
        for (count = 1; start + count < findings->list.count && first[count].kind == first->kind;)
            count++;
        out_object(out, NULL);
        if (for_programs)
            out_for_programs(out, first, count, count < shown ? count : shown, fabric);
        else
            out_for_people(out, first, count, count < shown ? count : shown);
        out_end(out);
    }
    out_end(out);
}

bool findings_are_harmless(const struct findings *findings)
{
    return findings_count(findings, SEVERITY_NOTE) == findings->list.count;
}
