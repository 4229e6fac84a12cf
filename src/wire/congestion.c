#include "wire/congestion.h"

const struct wire_layout *congestion_log_details_layout(const void *log)
{
    return congestion_log_log_type(log) == CONGESTION_LOG_CA ? &ca_log_layout : &switch_log_layout;
}
