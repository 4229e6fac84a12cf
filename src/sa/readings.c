#include "sa/readings.h"

static struct reading *find(const struct readings *readings, const struct errand *errand,
                            uint64_t *key)
{
    *key = (uint64_t)errand->port << 40 | (uint64_t)(uint8_t)errand->attribute << 32 |
           errand->modifier;
    uint32_t index = guid_map_get(&readings->by_key, *key);
    return index == NONE ? NULL : &readings->list.at[index];
}

const void *readings_get(struct query *query, const struct port *port, uint16_t attribute,
                         uint32_t modifier)
{
    struct errand errand = {port_index(query->view->fabric, port), modifier, attribute, false, {0}};
    uint64_t key;
    const struct reading *reading = find(&query->sa->readings, &errand, &key);
    if (reading && reading->state != READING_AWAITED)
        return reading->state == READING_TAKEN ? reading->data : NULL;
    if (query->missing.count == MOST_READINGS_A_QUERY)
        query->status = SA_STATUS_NO_RESOURCES;
    else
        ARRAY_PUSH(query->missing, errand);
    return NULL;
}

uint32_t readings_count_unasked(const struct query *query)
{
    uint32_t count = 0;
    uint64_t key;
    FOR_EACH (errand, query->missing)
        count += !find(&query->sa->readings, errand, &key);
    return count;
}

bool readings_send_for(struct query *query)
{
    struct sa *sa = query->sa;
    struct readings *readings = &sa->readings;
    if (readings->list.count + readings_count_unasked(query) > MOST_READINGS_KEPT)
        return false;
    FOR_EACH (errand, query->missing) {
        uint64_t key;
        if (find(readings, errand, &key))
            continue;
        guid_map_put(&readings->by_key, key, readings->list.count);
        ARRAY_PUSH(readings->list, (struct reading){.state = READING_AWAITED});
        readings->awaited++;
        sa->ops->run_errand(sa->context, errand);
    }
    return true;
}

void readings_take(struct sa *sa, const struct errand *errand, const void *data)
{
    uint64_t key;
    struct reading *reading = find(&sa->readings, errand, &key);
    if (!reading || reading->state != READING_AWAITED)
        return;
    reading->state = data ? READING_TAKEN : READING_FAILED;
    if (data)
        memcpy(reading->data, data, sizeof reading->data);
    if (--sa->readings.awaited == 0)
        intake_wake(&sa->intake);
}

void readings_clear(struct readings *readings)
{
    ARRAY_FREE(readings->list);
    guid_map_free(&readings->by_key);
    readings->awaited = 0;
}
