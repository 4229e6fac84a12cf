#include "sm/steward.h"

#include "base/file_replace.h"
#include "base/text_file.h"
#include "policy/option_table.h"

#define KEYS_FILE "guid2mkey"
#define FORMER_KEYS_FILE "guid2mkey.former"
#define LOADED_FILE "loaded"

/* A sweep may come late by an interval, so a lease needs to hold several. */
enum { INTERVALS_PER_LEASE = 3 };

enum { WELL_KNOWN_SM_KEY = 1 };

#define LONGEST_PATIENCE (86400 * SECOND)

static char *find_stored(const struct steward *steward, const char *name)
{
    return steward->options->store ? store_find(steward->options->store, name) : NULL;
}

/* Frees the text. */
static bool store_text(const struct steward *steward, const char *name, struct buffer *text,
                       struct error *error)
{
    const struct manager_options *options = steward->options;
    bool stored = !options->store || options->mode == MANAGE_DRY_RUN ||
                  file_replace(options->store->folder, name, text, error);
    buffer_free(text);
    return stored;
}

static bool read_stored_keys(const struct steward *steward, const char *name, struct key_book *book,
                             struct error *error)
{
    char *path = find_stored(steward, name);
    bool whole = !path || key_book_read(book, path, error);
    free(path);
    return whole;
}

static bool read_state(struct steward *steward, struct error *error)
{
    const char *guid2mkey = steward->options->guid2mkey;
    return read_stored_keys(steward, KEYS_FILE, &steward->keys.given, error) &&
           read_stored_keys(steward, FORMER_KEYS_FILE, &steward->keys.former, error) &&
           (!steward->options->key_file ||
            keyring_read(&steward->opensm_keys, steward->options->key_file, error)) &&
           (!guid2mkey || key_book_read(&steward->opensm_keys.given, guid2mkey, error));
}

/* A file that an earlier run loaded does not count as "not named" when it has gone. */
static bool check_loaded_before(const struct steward *steward, struct error *error)
{
    char *path = find_stored(steward, LOADED_FILE);
    struct text_file file = {0};
    bool whole = !path || text_file_open(&file, path, error);
    for (const char *line; whole && (line = text_file_next_line(&file));) {
        struct error cause;
        whole = policy_check_loaded_before(steward->policy, line, &cause) ||
                FAIL(error, cause.kind, "%s. To go on without it, delete line %u of %s", cause.text,
                     file.line, path);
    }
    text_file_close(&file);
    free(path);
    return whole;
}

static void record_loaded(const struct steward *steward)
{
    struct buffer text = {0};
    struct error error;
    char *stored = find_stored(steward, LOADED_FILE);
    FOR_EACH (path, steward->policy->loaded)
        buffer_printf(&text, "%s\n", *path);
    if ((stored || text.length) && !store_text(steward, LOADED_FILE, &text, &error))
        manager_log(steward->options, "the list of files loaded is not stored: %s", error.text);
    free(stored);
}

static void enter_into_force(struct steward *steward)
{
    const struct policy *policy = steward->policy;
    const struct manager_options *options = steward->options;
    steward->keys.m_key = policy->config.m_key.number;
    steward->keys.secret =
        policy->config.m_key_per_port.number ? policy->secret : (struct secret){0};
    FOR_EACH (path, policy->loaded)
        manager_log(options, "read %s", *path);
    FOR_EACH (line, policy->notes.lines)
        manager_log(options, "%s", *line);
    record_loaded(steward);
}

bool steward_open(struct steward *steward, const struct manager_options *options,
                  struct error *error)
{
    *steward = (struct steward){.options = options};
    steward->policy = options->policy ? policy_hold(options->policy) : policy_defaults();
    steward->keys.next = &steward->opensm_keys;
    if (!check_loaded_before(steward, error) || !read_state(steward, error))
        return false;
    enter_into_force(steward);
    return true;
}

void steward_close(struct steward *steward)
{
    policy_release(steward->policy);
    keyring_free(&steward->keys);
    keyring_free(&steward->opensm_keys);
}

static void name_what_waits_for_restart(const struct steward *steward, const struct policy *policy)
{
    for (const struct config_option *option = config_options; option->name; option++)
        if (option->traits & OPTION_AT_START &&
            option_setting(option, &policy->config)->number !=
                option_setting(option, &steward->policy->config)->number)
            manager_log(steward->options, "the new %s takes effect at the next start",
                        option->name);
}

static void replace_policy(struct steward *steward, struct policy *policy)
{
    policy_release(steward->policy);
    steward->policy = policy;
    enter_into_force(steward);
}

bool steward_reload(struct steward *steward, struct error *error)
{
    static const struct policy_source no_files;
    const struct policy_source *source = steward->options->source;
    struct policy *policy = policy_load(source ? source : &no_files, steward->policy, error);
    if (!policy) {
        manager_log(steward->options, "the policy in force stays, since a reload failed: %s",
                    error->text);
        return false;
    }
    name_what_waits_for_restart(steward, policy);
    replace_policy(steward, policy);
    return true;
}

void steward_revert(struct steward *steward, struct policy *policy)
{
    replace_policy(steward, policy_hold(policy));
}

uint64_t steward_lease_interval(const struct policy *policy)
{
    const struct config *config = &policy->config;
    bool is_hidden = (config->m_key.number || config->m_key_per_port.number) &&
                     config->m_key_protection_level.number;
    return is_hidden && config->m_key_lease_period.number
               ? config->m_key_lease_period.number * SECOND / INTERVALS_PER_LEASE
               : NEVER;
}

uint64_t steward_check_interval(const struct policy *policy)
{
    uint64_t seconds = policy->config.sweep_interval.number;
    return earlier(seconds ? seconds * SECOND : NEVER, steward_lease_interval(policy));
}

struct election_rules steward_election_rules(const struct policy *policy)
{
    const struct config *config = &policy->config;
    /* OpenSM gives up two polls after its retries are used. */
    double patience = (double)(config->sminfo_polling_timeout.number * MILLISECOND) *
                      (double)(config->polling_retry_number.number + 2);
    return (struct election_rules){
        .priority = (uint8_t)config->sm_priority.number,
        .key = config->sm_key.number,
        .key_is_required = config->sm_key.number > WELL_KNOWN_SM_KEY,
        .has_allowed = config->allowed_sm_guids.given,
        .allowed = policy->allowed_managers.at,
        .allowed_count = policy->allowed_managers.count,
        .patience = patience < LONGEST_PATIENCE ? (uint64_t)patience : LONGEST_PATIENCE,
    };
}

static bool store_key_book(const struct steward *steward, const char *name,
                           const struct key_book *book, struct error *error)
{
    struct buffer text = {0};
    key_book_format(book, &text);
    return !text.length || store_text(steward, name, &text, error);
}

/* In this order, a crash at any point leaves each port's key in one of the two. */
bool steward_store_keys(struct steward *steward, struct error *error)
{
    if (steward->keys_unsaved)
        steward->keys_unsaved =
            !store_key_book(steward, FORMER_KEYS_FILE, &steward->keys.former, error) ||
            !store_key_book(steward, KEYS_FILE, &steward->keys.given, error);
    return !steward->keys_unsaved;
}
