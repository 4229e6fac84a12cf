#include "query/change.h"

#include "query/own_path.h"
#include "wire/all.h"

/* Resets the rows in which a value is a command, so that what was read can be written back. */
static void drop_commands(const struct access *access, void *data)
{
    if (access_is(access, &port_info_layout))
        port_info_prepare_set(data);
    else if (access_is(access, &switch_info_layout))
        switch_info_prepare_set(data);
}

/* Devices with extended speeds must hear that we know of them, and others refuse to hear it. */
static bool claim_extended_speeds(struct access *access, struct error *error)
{
    struct port_info own;
    if (!target_get(access->query, &access->target, ATTR_PORT_INFO, 0, &own, sizeof own, error))
        return false;
    if (port_info_capability_mask(&own) & CAP_EXTENDED_SPEEDS &&
        !port_info_modifier_extended_speeds((const void *)access->modifier_given))
        port_info_modifier_set_extended_speeds((void *)access->modifier, 1);
    return true;
}

/* A Set of counters clears those that its select bits name, whatever values it carries. */
struct clearing {
    struct change *change;
    const struct wire_field *selects[2];
    unsigned bits_in_first;
    unsigned counters;
    bool wants_other_than_zero;
};

static void select_counter(void *context, const struct wire_place *place)
{
    struct clearing *clearing = context;
    struct change *change = clearing->change;
    const struct wire_field *field = place->field;
    if (strstr(field->name, "_select") || strcmp(field->name, "op_code") == 0)
        return;
    unsigned index = clearing->counters++;
    bool in_second = index >= clearing->bits_in_first;
    const struct wire_field *select = clearing->selects[in_second];
    if (!select || !wire_get(change->assigned.bits, place->offset, field->bits))
        return;
    clearing->wants_other_than_zero |= wire_get(change->wanted, place->offset, field->bits) != 0;
    index -= in_second ? clearing->bits_in_first : 0;
    wire_put(change->wanted, select->offset + select->bits - 1U - index, 1, 1);
}

/* False for a layout that holds no counters to clear. */
static bool find_selects(struct clearing *clearing, const struct wire_layout *layout)
{
    unsigned count = 0;
    FOR_EACH_FIELD (field, layout)
        if (strncmp(field->name, "counter_select", strlen("counter_select")) == 0 && !field->count)
            clearing->selects[count++] = field;
    if (count)
        clearing->bits_in_first =
            layout == &port_counters_ext_layout ? 8 : clearing->selects[0]->bits;
    return count;
}

struct comparison {
    const struct change *change;
    uint8_t settings[MAD_SIZE]; /* ones over the rows that must read as they were written */
    char differing[WIRE_NAME_SIZE];
};

static void compare(void *context, const struct wire_place *place)
{
    struct comparison *comparison = context;
    const struct change *change = comparison->change;
    if (wire_get(change->assigned.bits, place->offset, 1) &&
        wire_get(comparison->settings, place->offset, 1) && place->field->format != WIRE_KEY &&
        !wire_place_equal(place, change->wanted, change->after))
        wire_place_name(place, comparison->differing);
}

static bool was_taken(const struct change *change, const struct access *access, struct error *error)
{
    struct comparison comparison = {.change = change};
    memset(comparison.settings, 0xff, sizeof comparison.settings);
    drop_commands(access, comparison.settings);
    wire_walk(access->attribute->layout, change->after, compare, &comparison);
    return !comparison.differing[0] ||
           FAIL(error, ERROR_FAULT, "it did not take the new %s", comparison.differing);
}

static bool has_values(const struct wire_layout *layout)
{
    FOR_EACH_FIELD (field, layout)
        if (wire_is_shown(field))
            return true;
    return false;
}

static bool prepare(struct change *change, struct access *access, struct clearing *clearing,
                    struct error *error)
{
    const struct wire_layout *layout = access->attribute->layout;
    if ((access_is(access, &port_info_layout) && !claim_extended_speeds(access, error)) ||
        (has_values(layout) && !access_read(access, change->before, error)))
        return false;
    memcpy(change->wanted, change->before, MAD_SIZE);
    drop_commands(access, change->wanted);
    bool clears = find_selects(clearing, layout);
    for (size_t i = 0; i < COUNT_OF(clearing->selects) && clearing->selects[i]; i++)
        wire_put(change->wanted, clearing->selects[i]->offset, clearing->selects[i]->bits, 0);
    if (!wire_assign(layout, change->wanted, access->assignments.at, access->assignments.count,
                     &change->assigned, error))
        return false;
    if (clears)
        wire_walk(layout, change->wanted, select_counter, clearing);
    return !clearing->wants_other_than_zero ||
           FAIL(error, ERROR_INPUT, "a counter can only be set to 0");
}

bool change_make(struct change *change, struct access *access, bool force, struct error *error)
{
    *change = (struct change){0};
    struct clearing clearing = {.change = change};
    const char *harm;
    if (!prepare(change, access, &clearing, error) ||
        !own_path_harm(access, change->before, change->wanted, &harm, error))
        return false;
    change->cuts_path = harm;
    if (harm && !force)
        return FAIL(error, ERROR_INPUT, "%s, so nothing was changed; --force does it anyway", harm);

    memcpy(change->after, change->wanted, MAD_SIZE);
    enum outcome outcome = access_call(access, METHOD_SET, change->after, 0, error);
    change->was_sent = outcome != OUTCOME_UNSENT;
    change->has_after = outcome == OUTCOME_ANSWERED;
    if (outcome == OUTCOME_SILENT && harm)
        return FAIL(error, ERROR_FAULT, "sent, and as the path is cut, no answer confirms it");
    /* Some devices apply the valid part of a Set that they refuse. */
    if (outcome == OUTCOME_REFUSED && has_values(access->attribute->layout))
        change->has_after = access_read(access, change->after, &(struct error){0});
    return outcome == OUTCOME_ANSWERED && (clearing.counters || was_taken(change, access, error));
}

static bool describe_local_port(struct access *access, struct notice *notice, struct error *error)
{
    struct target local;
    struct port_info info;
    if (!target_find(access->query, TARGET_LOCAL, &local, error) ||
        !target_get(access->query, &local, ATTR_PORT_INFO, 0, &info, sizeof info, error))
        return false;
    notice_set_is_generic(notice, 1);
    notice_set_type(notice, NOTICE_INFO);
    notice_set_producer_type(notice, access->query->port->number ? NODE_ADAPTER : NODE_SWITCH);
    notice_set_trap_number(notice, TRAP_LOCAL_CHANGE);
    notice_set_issuer_lid(notice, port_info_lid(&info));
    trap_local_change_set_lid(notice_edit_local_change(notice), port_info_lid(&info));
    trap_local_change_set_capability_mask(notice_edit_local_change(notice),
                                          port_info_capability_mask(&info));
    return true;
}

bool change_send_trap(struct change *change, struct access *access, struct error *error)
{
    *change = (struct change){0};
    struct notice *notice = (struct notice *)change->wanted;
    char *const *assignments = access->assignments.at;
    size_t count = access->assignments.count;
    if (!target_needs_lid(access->query, &access->target, error) ||
        !describe_local_port(access, notice, error) ||
        !wire_assign(&notice_layout, notice, assignments, count, &change->assigned, error))
        return false;
    if (notice_details_layout(notice) != &trap_local_change_layout) {
        memset(notice_edit_details(notice), 0, sizeof(struct trap_local_change));
        wire_assign(&notice_layout, notice, assignments, count, &change->assigned, error);
    }
    access->target.has_route = false;
    memcpy(change->after, change->wanted, MAD_SIZE);
    /* An adapter's firmware may keep the repress to itself. */
    enum outcome outcome = access_call(access, METHOD_TRAP, change->after, 0, error);
    change->has_after = outcome == OUTCOME_ANSWERED;
    return change->was_sent = outcome != OUTCOME_UNSENT;
}
