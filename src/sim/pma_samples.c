/* Sampling: what one port counts during a stretch of time. An agent takes one sample at a time. */
#include "sim/device.h"
#include "sim/services.h"
#include "sim/tally.h"
#include "wire/perf.h"

enum sample_status { SAMPLE_DONE, SAMPLE_WAITING, SAMPLE_RUNNING };

/* A counter's mask of 1 says that it can count any of the five mandatory quantities. */
enum { SAMPLE_COUNTERS = 5, MASKS_1_TO_4 = 0111100000, WIDTH_32_BITS = 4 };

struct sample {
    struct timer timer;
    struct device_port *port;
    struct samples_control control;
    struct samples_result result;
    struct reading at_start;
};

static enum sim_counter counter_of(unsigned selected)
{
    static const uint8_t counters[] = {
        [SAMPLE_XMIT_DATA] = SIM_XMIT_DATA, [SAMPLE_RCV_DATA] = SIM_RCV_DATA,
        [SAMPLE_XMIT_PKTS] = SIM_XMIT_PKTS, [SAMPLE_RCV_PKTS] = SIM_RCV_PKTS,
        [SAMPLE_XMIT_WAIT] = SIM_XMIT_WAIT,
    };
    return selected < COUNT_OF(counters) ? counters[selected] : SIM_NO_COUNTER;
}

static void wait_ticks(struct sim *sim, struct sample *sample, enum sample_status status,
                       uint64_t ticks)
{
    samples_result_set_sample_status(&sample->result, status);
    timer_set(&sim->timers, &sample->timer, sim->now + ticks * SIM_TICK);
}

static void start_or_end(struct sim *sim, struct timer *timer)
{
    struct sample *sample = TIMER_OWNER(timer, struct sample, timer);
    struct reading now;
    tally_read(sim, sample->port, TALLY_ALL, 0, &now);
    if (samples_result_sample_status(&sample->result) == SAMPLE_WAITING) {
        sample->at_start = now;
        wait_ticks(sim, sample, SAMPLE_RUNNING, samples_control_sample_interval(&sample->control));
        return;
    }
    for (unsigned i = 0; i < SAMPLE_COUNTERS; i++) {
        enum sim_counter counter = counter_of(samples_control_counter_select(&sample->control, i));
        uint64_t risen = now.of[counter] - sample->at_start.of[counter];
        samples_result_set_counter(&sample->result, i, earlier(risen, UINT32_MAX));
    }
    samples_result_set_sample_status(&sample->result, SAMPLE_DONE);
}

/* As on qib, a Set is ignored while a sample is under way. */
static void begin(const struct device_request *request, struct device_port *port)
{
    struct port_memory *memory = port_memory(request->end_port);
    if (!memory->sample)
        memory->sample = NEW(struct sample);
    struct sample *sample = memory->sample;
    if (samples_result_sample_status(&sample->result) != SAMPLE_DONE)
        return;
    *sample = (struct sample){
        .timer.fire = start_or_end,
        .port = port,
        .control = *(const struct samples_control *)request->data,
    };
    samples_result_set_tag(&sample->result, samples_control_tag(&sample->control));
    wait_ticks(request->sim, sample, SAMPLE_WAITING,
               samples_control_sample_start(&sample->control));
}

static const struct sample *sample_of(const struct device_request *request)
{
    return request->end_port->memory ? request->end_port->memory->sample : NULL;
}

unsigned pma_samples_control(struct device_request *request)
{
    struct samples_control *shown = (struct samples_control *)request->data;
    unsigned number = samples_control_port_select(shown);
    if (!request_port(request, number))
        return STATUS_BAD_VALUE;
    if (request->is_set)
        begin(request, request_port(request, number));

    const struct sample *sample = sample_of(request);
    request_answer(request, SERVICE_DATA_SIZE, sample ? &sample->control : NULL, sizeof *shown);
    if (sample)
        samples_control_set_sample_status(shown, samples_result_sample_status(&sample->result));
    else
        samples_control_set_port_select(shown, number);
    samples_control_set_tick(shown, 0);
    samples_control_set_counter_width(shown, WIDTH_32_BITS);
    samples_control_set_counter_mask0(shown, 1);
    samples_control_set_counter_masks_1_to_9(shown, MASKS_1_TO_4);
    return 0;
}

unsigned pma_samples_result(struct device_request *request)
{
    if (request->is_set)
        return STATUS_BAD_ATTRIBUTE;
    const struct sample *sample = sample_of(request);
    request_answer(request, SERVICE_DATA_SIZE, sample ? &sample->result : NULL,
                   sizeof sample->result);
    return 0;
}

void pma_forget_sample(struct sim *sim, struct device_port *port)
{
    struct sample *sample = port->memory->sample;
    if (sample)
        timer_cancel(&sim->timers, &sample->timer);
    free(sample);
}
