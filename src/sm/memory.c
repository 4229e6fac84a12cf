#include "sm/memory.h"

#include "base/file_replace.h"
#include "base/random.h"
#include "sm/lid_file.h"

#define RETRY_INTERVAL (10 * SECOND)

static const char *const file_names[MEMORY_PARTS] = {"lids", "routes", "drains", "pkeys"};

static bool take_lids(struct memory *memory, struct text_file *file, struct error *error)
{
    struct lid_book book = {0};
    bool whole = lid_file_read(&book, file, error);
    lid_book_free(whole ? &memory->book : &book);
    if (whole)
        memory->book = book;
    memory->book.unsaved |= whole;
    return whole;
}

static bool take_baseline(struct memory *memory, struct text_file *file, struct error *error)
{
    struct baseline *baseline = baseline_load(file->next, (size_t)(file->end - file->next), error);
    if (!baseline) {
        error_prefix(error, "%s", file->path);
        return false;
    }
    baseline_free(memory->baseline);
    memory->baseline = baseline;
    return memory->baseline_unsaved = true;
}

static bool take_drains(struct memory *memory, struct text_file *file, struct error *error)
{
    struct drains drains = {.unsaved = true};
    bool whole = drains_read(&drains, file, error);
    drains_free(whole ? &memory->drains : &drains);
    if (whole)
        memory->drains = drains;
    return whole;
}

static bool take_tenants(struct memory *memory, struct text_file *file, struct error *error)
{
    struct tenant_book book = {.unsaved = true};
    bool whole = tenant_book_read(&book, file, error);
    tenant_book_free(whole ? &memory->tenants : &book);
    if (whole)
        memory->tenants = book;
    return whole;
}

static bool take(struct memory *memory, enum memory_part part, struct text_file *file,
                 struct error *error)
{
    static bool (*const takers[MEMORY_PARTS])(struct memory *, struct text_file *,
                                              struct error *) = {take_lids, take_baseline,
                                                                 take_drains, take_tenants};
    bool whole = takers[part](memory, file, error);
    text_file_close(file);
    return whole;
}

bool memory_read(struct memory *memory, const struct store *store, struct error *error)
{
    bool whole = true;
    for (enum memory_part part = 0; whole && part < MEMORY_PARTS; part++) {
        char *path = store_find(store, file_names[part]);
        struct text_file file;
        whole = !path || (text_file_open(&file, path, error) && take(memory, part, &file, error));
        free(path);
    }
    memory_settle(memory);
    memset(memory->unwritten, 0, sizeof memory->unwritten);
    return whole;
}

bool memory_take(struct memory *memory, enum memory_part part, const struct buffer *text,
                 struct error *error)
{
    struct text_file file;
    text_file_from(&file, file_names[part], buffer_string(text));
    return take(memory, part, &file, error);
}

/* NULL if the part's text is up to date. */
static struct buffer *text_to_renew(struct memory *memory, enum memory_part part, bool *unsaved)
{
    if (!*unsaved)
        return NULL;
    *unsaved = false;
    memory->unwritten[part] = true;
    memory->changes++;
    memory->stamps[part] = 0;
    memory->texts[part].length = 0;
    return &memory->texts[part];
}

void memory_settle(struct memory *memory)
{
    struct buffer *text;
    if (!job_done(&memory->writing))
        return;
    if ((text = text_to_renew(memory, MEMORY_LIDS, &memory->book.unsaved))) {
        lid_file_format(&memory->book, text);
        memory->guid2lid.length = 0;
        guid2lid_format(&memory->book, &memory->guid2lid);
    }
    if ((text = text_to_renew(memory, MEMORY_BASELINE, &memory->baseline_unsaved)))
        baseline_save(memory->baseline, text);
    if ((text = text_to_renew(memory, MEMORY_DRAINS, &memory->drains.unsaved)))
        drains_format(&memory->drains, text);
    if ((text = text_to_renew(memory, MEMORY_TENANTS, &memory->tenants.unsaved)))
        tenant_book_format(&memory->tenants, text);
    for (enum memory_part part = 0; part < MEMORY_PARTS; part++)
        if (memory->texts[part].length && !memory->stamps[part])
            memory->stamps[part] = hash_text(memory->texts[part].bytes, memory->texts[part].length);
}

static bool write_part(struct memory *memory, enum memory_part part, struct error *error)
{
    const char *folder = memory->store->folder;
    return file_replace(folder, file_names[part], &memory->texts[part], error) &&
           (part != MEMORY_LIDS || file_replace(folder, "guid2lid", &memory->guid2lid, error));
}

static void write_parts(void *argument)
{
    struct memory *memory = argument;
    memory->outcome.kind = ERROR_NONE;
    for (enum memory_part part = 0; part < MEMORY_PARTS; part++)
        memory->unwritten[part] =
            memory->unwritten[part] && !write_part(memory, part, &memory->outcome);
}

uint64_t memory_keep(struct memory *memory, bool in_background, uint64_t now)
{
    if (!memory->store)
        return NEVER;
    if (!job_done(&memory->writing))
        return now + JOB_POLL_INTERVAL;
    memory->trouble.kind = memory->outcome.kind;
    if (memory->outcome.kind)
        memory->trouble = memory->outcome;

    uint64_t changes = memory->changes;
    memory_settle(memory);
    if (!memchr(memory->unwritten, true, sizeof memory->unwritten))
        return NEVER;
    if (memory->trouble.kind && memory->changes == changes && now < memory->next_try)
        return memory->next_try;
    memory->next_try = now + RETRY_INTERVAL;
    job_start(&memory->writing, write_parts, memory, in_background);
    return now;
}

bool memory_is_busy(struct memory *memory, bool in_background, uint64_t now)
{
    return memory_keep(memory, in_background, now) <= now + JOB_POLL_INTERVAL;
}

void memory_free(struct memory *memory)
{
    job_wait(&memory->writing);
    lid_book_free(&memory->book);
    baseline_free(memory->baseline);
    drains_free(&memory->drains);
    tenant_book_free(&memory->tenants);
    for (enum memory_part part = 0; part < MEMORY_PARTS; part++)
        buffer_free(&memory->texts[part]);
    buffer_free(&memory->guid2lid);
}
