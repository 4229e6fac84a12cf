/* Sends single datagrams to simulated devices, with no manager and no engine in between.
 *
 *   a --1 [left] 3-----3 [right] 1-- c      The switches have 20 ports. `left` has an enhanced
 *   b --2        4     4 |       2          port 0, and `right` a base one. `d` has two ports,
 *                |       gate    |          `gate` is a router, and `b` has a QDR link.
 *                +--2 d 1--------+          The other links are 4X EDR. */
#pragma once

#include "sim/counters.h"
#include "support/rig.h"
#include "wire/notice.h"

/* In place of a status. */
enum { NO_REPLY = -1, SEND_FAILED = -2 };

struct probe {
    struct rig *rig;
    struct mad_port *port;
    uint32_t tid;

    /* Of the next request. */
    uint64_t key;
    struct mad_address address;
    uint8_t class_version; /* 0 for the right one */

    uint8_t reply[MAD_SIZE];
};

/* The fabric above, powered on, with a probe on `a`. */
struct bench {
    struct rig rig;
    struct probe probe;
};

/* For cmocka: the first leaves the links at Init; the second has a manager bring them up and go. */
int bench_cold(void **state);
int bench_up(void **state);
int bench_close(void **state);
#define COLD_TEST(test) cmocka_unit_test_setup_teardown(test, bench_cold, bench_close)
#define UP_TEST(test) cmocka_unit_test_setup_teardown(test, bench_up, bench_close)

void probe_open(struct probe *probe, struct rig *rig, const char *host);
void probe_close(struct probe *probe);

/* `target` is a directed route such as "0,1,3" for an SMP, or else a name that stands for its LID.
 * The `size` bytes of `data` are sent, and then replaced by the reply's. Returns the status. */
int probe_call(struct probe *probe, unsigned mgmt_class, unsigned method, const char *target,
               unsigned attribute, uint32_t modifier, void *data, size_t size);

#define PROBE(probe, mgmt_class, method, target, attribute, modifier, data) \
    probe_call(probe, mgmt_class, method, target, attribute, modifier, data, sizeof *(data))
#define SMP_GET(probe, ...) PROBE(probe, CLASS_SMP_LID, METHOD_GET, __VA_ARGS__)
#define SMP_SET(probe, ...) PROBE(probe, CLASS_SMP_LID, METHOD_SET, __VA_ARGS__)

/* A port's PortInfo, ready for a Set that changes nothing. */
struct port_info probe_port(struct probe *probe, const char *target, unsigned number);

/* Waits up to `duration` for a trap. */
bool probe_trap(struct probe *probe, uint64_t duration, struct notice *notice);
/* The first represses the trap that just came; the second, all that come until there is quiet. */
void probe_repress(struct probe *probe);
void probe_silence_traps(struct probe *probe);

uint16_t probe_lid(const struct probe *probe, const char *name);
void probe_fault(struct probe *probe, const char *line);

/* These look at the devices without sending anything. */
const struct port_info *probe_peek(const struct probe *probe, const char *name);
uint64_t probe_counted(const struct probe *probe, const char *name, enum sim_counter counter);

static inline struct probe *probe_of(void **state)
{
    return &((struct bench *)*state)->probe;
}
