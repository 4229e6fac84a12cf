/* Every file reader. An input is a letter that names the format, and the file. */
#include <sys/mman.h>
#include <unistd.h>

#include "fabric/cable_plan.h"
#include "fabric/table_file.h"
#include "fuzz/fuzz.h"
#include "policy/applied.h"
#include "sm/lid_file.h"
#include "sm/memory.h"
#include "support/route_support.h"

static const struct fabric *small_fabric(void)
{
    static struct fabric fabric;
    if (!fabric.nodes.count)
        load_with_lids(&fabric, "fattree2:2", 0);
    return &fabric;
}

static void read_topology(const char *path)
{
    struct fabric fabric;
    struct error error;
    if (fabric_load(&fabric, path, NULL, &error))
        fabric_free(&fabric);
}

static void read_cable_plan(const char *path)
{
    struct cable_plan plan = {0};
    struct error error;
    cable_plan_read(&plan, path, NULL, &error);
    cable_plan_free(&plan);
}

static void read_tables(const char *path)
{
    struct table_file file = {0};
    struct tables tables;
    struct error error;
    if (table_file_read(&file, path, &error) &&
        table_file_apply(&file, small_fabric(), &tables, &error))
        tables_free(&tables);
    table_file_free(&file);
}

static void read_keys_and_lids(const char *path)
{
    struct keyring ring = {0};
    struct lid_book book = {0};
    struct error error;
    keyring_read(&ring, path, &error);
    key_book_read(&ring.former, path, &error);
    guid2lid_read(&book, path, &error);
    keyring_free(&ring);
    lid_book_free(&book);
}

static void read_state(const char *path)
{
    for (enum memory_part part = 0; part < MEMORY_PARTS; part++) {
        struct memory memory = {0};
        struct text_file file;
        struct error error;
        if (!text_file_open(&file, path, &error))
            return;
        if (memory_take(&memory, part,
                        &(struct buffer){file.next, (size_t)(file.end - file.next), 0}, &error))
            memory_settle(&memory);
        memory_free(&memory);
        text_file_close(&file);
    }
}

/* With no `option` it is opensm.conf, which is read alone, since it could name any file here. */
static void read_policy(const char *path, const char *option)
{
    struct config_override overrides[] = {{"qos", "TRUE", "qos"}, {option, path, option}};
    struct error error;
    struct policy *policy = NEW(struct policy);
    policy->holders = 1;
    if (option) {
        policy_release(policy);
        policy = policy_load(&(struct policy_source){.overrides = {overrides, 2, 2}}, NULL, &error);
        if (policy)
            applied_policy_release(applied_policy_create(policy, small_fabric(), NULL, false));
    } else if (config_read(&policy->config, path, NULL, 0, &policy->notes, &error)) {
        lanes_read(policy->lanes, &policy->config, &error);
        congestion_plan_read(&policy->congestion, &policy->config, &error);
        engines_read(&policy->engines, &policy->config, &policy->notes, &error);
    }
    policy_release(policy);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const struct {
        void (*read)(const char *path);
        const char *option;
    } formats[] = {
        {read_topology, NULL},           {read_cable_plan, NULL},   {read_tables, NULL},
        {read_keys_and_lids, NULL},      {read_state, NULL},        {NULL, NULL},
        {NULL, "partition_config_file"}, {NULL, "qos_policy_file"}, {NULL, "root_guid_file"},
        {NULL, "node_name_map_name"},
    };
    size_t format = size ? (size_t)(bytes[0] - 'a') : SIZE_MAX;
    if (format >= COUNT_OF(formats))
        return 0;
    int file = memfd_create("input", 0);
    assert_int_equal(write(file, bytes + 1, size - 1), size - 1);
    char *path = alloc_printf("/proc/self/fd/%d", file);
    if (formats[format].read)
        formats[format].read(path);
    else
        read_policy(path, formats[format].option);
    free(path);
    close(file);
    return 0;
}
