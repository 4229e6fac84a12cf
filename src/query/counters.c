#include "query/counters.h"

bool query_use_counters(struct query *query, struct counter_options *options, struct error *error)
{
    static const struct mad_agent perf = {CLASS_PERF, PERF_CLASS_VERSION, false, 0, 0};
    static const struct mad_agent routed = {CLASS_SMP_LID, SMP_CLASS_VERSION, false, 0, 0};
    options->pkey_index = query->local.default_pkey_index;
    return query_use(query, &perf, error) &&
           (!options->confirm_lids || query_use(query, &routed, error));
}

static bool reading_is_over(void *context)
{
    return counters_run(context);
}

bool query_counters(struct query *query, struct counters *counters, struct counter_options options,
                    struct error *error)
{
    if (!query_needs_lids(query, error) || !query_use_counters(query, &options, error))
        return false;
    counters_start(counters, query->engine, &options);
    query_wait(query, reading_is_over, counters, NEVER);
    return !query->port->ops->failed(query->port, error);
}
