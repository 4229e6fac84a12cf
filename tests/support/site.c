#include "support/site.h"

#include <inttypes.h>

void site_open(struct site *site)
{
    rig_open(&site->rig, "fattree3:4");
    host_open(&site->near, &site->rig, "node00001");
    host_open(&site->far, &site->rig, "node00006");
    host_open(&site->other, &site->rig, "node00013");
}

void site_start(struct site *site, struct manager_options options)
{
    site->manager = rig_start(&site->rig, "node00000", options);
    rig_settle(&site->rig, site->manager);
}

void site_close(struct site *site)
{
    host_close(&site->near);
    host_close(&site->far);
    host_close(&site->other);
    rig_close(&site->rig);
}

int site_cold(void **state)
{
    site_open(*state = NEW(struct site));
    return 0;
}

int site_up(void **state)
{
    site_cold(state);
    site_start(*state, MANAGER_DEFAULTS);
    return 0;
}

int site_end(void **state)
{
    site_close(*state);
    free(*state);
    return 0;
}

struct path site_tenants_file(const struct site *site)
{
    char *text = alloc_printf("Default=0x7fff, ipoib : ALL=limited, SELF=full;\n"
                              "red=0x10, ipoib : %#" PRIx64 "=full, %#" PRIx64 "=full;\n"
                              "blue=0x20, ipoib : %#" PRIx64 "=full;\n",
                              site->near.port->guid, site->far.port->guid, site->other.port->guid);
    struct path path = scratch_file("tenants.conf", text);
    free(text);
    return path;
}

bool rig_control(struct rig *rig, struct rig_manager *manager, struct control control,
                 struct buffer *report, struct error *error)
{
    uint64_t end = rig->now + 600 * SECOND;
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    struct out *out = out_open(stream, OUT_TEXT);
    out_object(out, NULL);
    while (!control_run(manager->manager, &control, out, rig->now, error)) {
        assert_true(rig->now < end);
        rig_run(rig, 50 * MILLISECOND);
    }
    out_end(out);
    out_close(out);
    fclose(stream);
    if (report) {
        report->length = 0;
        buffer_add(report, text, length);
    }
    free(text);
    return !error->kind;
}
