#include "web/saved_page.h"

#include <assert.h>
#include <sodium.h>

#include "query/counters.h"
#include "web/api.h"
#include "web/packed.h"
#include "web/page.h"

#define POLICY                                                                   \
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src data:; " \
    "script-src data: 'unsafe-inline'\">\n"

static void add_base64(struct buffer *html, const void *bytes, size_t length)
{
    size_t size = sodium_base64_ENCODED_LEN(length, sodium_base64_VARIANT_ORIGINAL);
    buffer_grow(html, size);
    sodium_bin2base64(html->bytes + html->length, size, bytes, length,
                      sodium_base64_VARIANT_ORIGINAL);
    html->length += size - 1;
}

/* Base 64 cannot end the element that it stands in, whatever the nodes are called. */
static void add_data(struct buffer *html, const char *id, struct packed *packed)
{
    struct buffer file = {0};
    buffer_add(&file, packed_bytes(packed)->bytes, packed_bytes(packed)->length);
    packed_add_ending(packed, "", &file);
    buffer_printf(html, "<script type=\"application/gzip\" id=\"saved-%s\">", id);
    add_base64(html, file.bytes, file.length);
    buffer_add_string(html, "</script>\n");
    buffer_free(&file);
    packed_release(packed);
}

static void add_documents(struct buffer *html, const struct atlas *atlas,
                          const struct tables *tables)
{
    struct packed *packed = packed_create();
    struct out *out = packed_open_json(packed);
    api_fabric(out, atlas);
    add_data(html, "fabric", packed_close_json(packed, out));

    out = packed_open_json(packed = packed_create());
    FOR_EACH (node, atlas->fabric.nodes)
        api_node(out, atlas, node);
    add_data(html, "nodes", packed_close_json(packed, out));
    add_data(html, "tables",
             packed_of(tables->ports, tables->switch_count * tables_row_size(tables)));
}

/* A module that is a data URL has no folder, so it must import the others by name. */
static void add_module(struct buffer *html, const struct page_file *file)
{
    static const char relative[] = "from \"./";
    struct buffer text = {0};
    const char *rest = (const char *)file->bytes;
    for (const char *found; (found = strstr(rest, relative)); rest = found + strlen(relative))
        buffer_printf(&text, "%.*sfrom \"", (int)(found - rest), rest);
    buffer_add_string(&text, rest);
    buffer_printf(html, "\"%s\": \"data:text/javascript;base64,", file->name);
    add_base64(html, text.bytes, text.length);
    buffer_add_char(html, '"');
    buffer_free(&text);
}

static void add_program(struct buffer *html)
{
    const struct page_file *style = page_file_named("style.css");
    buffer_add_string(html, "<link rel=\"stylesheet\" href=\"data:text/css;base64,");
    add_base64(html, style->bytes, style->length);
    buffer_add_string(html, "\">\n<script type=\"importmap\">{\"imports\": {");
    const char *separator = "\n";
    for (const struct page_file *file = page_files; file->name; file++) {
        if (strcmp(strrchr(file->name, '.'), ".js") != 0)
            continue;
        buffer_add_string(html, separator);
        add_module(html, file);
        separator = ",\n";
    }
    buffer_add_string(html, "}}</script>\n<script type=\"module\">import \"main.js\";</script>\n");
}

static void chart(struct atlas *atlas, const struct inspection *inspection)
{
    struct query *query = inspection->query;
    struct counters counters;
    counters_init(&counters, &query->scan.fabric);
    for (unsigned reading = 0; reading < (inspection->options.interval ? 2 : 1); reading++) {
        query_pause(query, reading ? atlas->now + inspection->options.interval : 0);
        counters_want_linked(&counters);
        query_counters(query, &counters, (struct counter_options){0}, &(struct error){0});
        atlas_follow(atlas, &query->scan, clock_now(), wall_time());
        atlas_take_samples(atlas, counters.samples, NULL);
    }
    counters_free(&counters);
    struct findings findings = {0};
    FOR_EACH (finding, inspection->findings.list)
        findings_repeat(&findings, finding, finding->port);
    atlas_take_findings(atlas, &findings);
}

void saved_page_write(struct buffer *html, const struct inspection *inspection,
                      struct atlas_options options)
{
    struct atlas atlas;
    atlas_init(&atlas, options);
    chart(&atlas, inspection);
    const char *index = (const char *)page_file_named("index.html")->bytes;
    const char *links = strstr(index, "<link rel=\"stylesheet\""), *rest = strstr(index, "</head>");
    assert(links && rest);
    buffer_add(html, index, (size_t)(links - index));
    buffer_add_string(html, POLICY);
    add_program(html);
    add_documents(html, &atlas, &inspection->tables);
    buffer_add_string(html, rest);
    atlas_free(&atlas);
}
