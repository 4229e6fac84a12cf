#include "policy/congestion.h"

#include "fabric/cursor.h"
#include "policy/pairs.h"
#include "wire/subnet.h"

enum { MASK_DIGITS = 64, MOST_SHIFT = 3, MULTIPLIER_BITS = 14 };
enum { MOST_DELAYS = MOST_DELAY_BLOCKS * DELAYS_PER_BLOCK };

/* A number of 256 bits, in which bit N is port N. */
static bool read_mask(uint8_t *mask, const struct setting *setting, struct error *error)
{
    const char *digits = setting->given ? setting->text : "0";
    take_word(&digits, "0x");
    size_t count = strlen(digits);
    if (!count || count > MASK_DIGITS || strspn(digits, "0123456789abcdefABCDEF") != count) {
        error_set(error, ERROR_INPUT, "expected up to %d hex digits", MASK_DIGITS);
        return setting_blame(setting, error);
    }
    for (size_t i = 0; i < count; i++)
        wire_put(mask, (unsigned)(MASK_DIGITS - count + i) * 4, 4, (uint64_t)hex_digit(digits[i]));
    return true;
}

static unsigned read_delays(const struct setting *setting, struct pair *delays, unsigned room,
                            struct error *error)
{
    struct pair_form form = {"SHIFT:MULTIPLIER", {MOST_SHIFT, (1 << MULTIPLIER_BITS) - 1}, room};
    unsigned count = pairs_read(setting->given ? setting->text : "0:0", &form, delays, error);
    if (!count)
        setting_blame(setting, error);
    return count;
}

static bool read_switches(struct switch_congestion *set, const struct config *config,
                          struct error *error)
{
    struct pair delay;
    if (!read_mask(switch_congestion_edit_victim_mask(set), &config->cc_sw_cong_setting_victim_mask,
                   error) ||
        !read_mask(switch_congestion_edit_credit_mask(set), &config->cc_sw_cong_setting_credit_mask,
                   error) ||
        !read_delays(&config->cc_sw_cong_setting_credit_starvation_return_delay, &delay, 1, error))
        return false;
    switch_congestion_set_control_map(set, config->cc_sw_cong_setting_control_map.number);
    switch_congestion_set_threshold(set, config->cc_sw_cong_setting_threshold.number);
    switch_congestion_set_packet_size(set, config->cc_sw_cong_setting_packet_size.number);
    switch_congestion_set_cs_threshold(
        set, config->cc_sw_cong_setting_credit_starvation_threshold.number);
    switch_congestion_set_cs_return_delay(set, delay.first << MULTIPLIER_BITS | delay.second);
    switch_congestion_set_marking_rate(set, config->cc_sw_cong_setting_marking_rate.number);
    return true;
}

/* The last line for an SL holds. The lines were checked as they were read. */
static uint64_t value_for(const struct setting *setting, unsigned sl)
{
    uint32_t found = 0;
    uint32_t named;
    uint32_t value;
    for (const char *at = setting->text;
         at && take_decimal(&at, &named) && take_decimal(&at, &value); at++)
        found = named == sl ? value : found;
    return found;
}

static void read_adapters(struct ca_congestion *set, const struct config *config)
{
    ca_congestion_set_port_control(set, config->cc_ca_cong_setting_port_control.number);
    ca_congestion_set_control_map(set, config->cc_ca_cong_setting_control_map.number);
    for (unsigned sl = 0; sl < SL_COUNT; sl++) {
        struct sl_congestion *entry = ca_congestion_edit_sl(set, sl);
        sl_congestion_set_ccti_timer(entry, value_for(&config->cc_ca_cong_setting_ccti_timer, sl));
        sl_congestion_set_ccti_increase(entry,
                                        value_for(&config->cc_ca_cong_setting_ccti_increase, sl));
        sl_congestion_set_trigger_threshold(
            entry, value_for(&config->cc_ca_cong_setting_trigger_threshold, sl));
        sl_congestion_set_ccti_min(entry, value_for(&config->cc_ca_cong_setting_ccti_min, sl));
    }
}

bool congestion_plan_read(struct congestion_plan *plan, const struct config *config,
                          struct error *error)
{
    *plan = (struct congestion_plan){0};
    struct pair delays[MOST_DELAYS];
    unsigned count = read_delays(&config->cc_cct, delays, MOST_DELAYS, error);
    for (unsigned i = 0; i < count; i++) {
        struct congestion_table *block = &plan->delays[i / DELAYS_PER_BLOCK];
        struct congestion_delay *entry = congestion_table_edit_entry(block, i % DELAYS_PER_BLOCK);
        congestion_table_set_ccti_limit(block, count - 1);
        congestion_delay_set_shift(entry, delays[i].first);
        congestion_delay_set_multiplier(entry, delays[i].second);
    }
    plan->delay_blocks = (uint8_t)((count + DELAYS_PER_BLOCK - 1) / DELAYS_PER_BLOCK);
    read_adapters(&plan->adapters, config);
    return count && read_switches(&plan->switches, config, error);
}
