/* The QoS policy: which service level and limits a path gets. */
#pragma once

#include "policy/partitions.h"
#include "policy/ranges.h"

enum { QOS_MAX_GROUPS = 1024, QOS_MAX_RULES = 4096, QOS_UNSET = UINT8_MAX };

struct qos_level {
    char *name;
    uint8_t sl;          /* each of these four may be QOS_UNSET */
    uint8_t mtu_limit;   /* a code */
    uint8_t rate_limit;  /* a code: compare by rate_megabits */
    uint8_t packet_life; /* stands in for subnet_timeout */
    struct ranges pkeys; /* low 15 bits; unless empty, the path must use one of these */
};

#define QOS_NO_LIMITS                            \
    ((struct qos_level){.sl = QOS_UNSET,         \
                        .mtu_limit = QOS_UNSET,  \
                        .rate_limit = QOS_UNSET, \
                        .packet_life = QOS_UNSET})

struct qos_group {
    char *name;
    struct ranges guids;
    struct ranges pkeys;
    ARRAY(char *) port_names; /* "DESCRIPTION/PN", in order */
    unsigned audiences;       /* a bit for each enum audience */
};

struct qos_group_list {
    ARRAY(uint32_t) list;
};

/* A query must meet every part that is not empty. */
struct qos_rule {
    struct qos_group_list sources, destinations;
    struct qos_group_list either_end;
    struct ranges service_ids, qos_classes, pkeys;
    uint32_t level;
};

/* All zeros is no policy. */
struct qos_policy {
    ARRAY(struct qos_group) groups;
    ARRAY(struct qos_level) levels;
    ARRAY(struct qos_rule) rules; /* the first that matches holds */
    uint32_t default_level;
};

void qos_policy_free(struct qos_policy *qos);

/* The groups that each port of one snapshot is in. */
struct qos_ports {
    uint64_t *bits;
    uint32_t words_per_port;
};

void qos_ports_init(struct qos_ports *ports, const struct qos_policy *qos,
                    const struct fabric *fabric, const struct membership *membership);
void qos_ports_free(struct qos_ports *ports);

/* What a PathRecord or MultiPathRecord query gave. */
struct qos_query {
    uint32_t source, destination; /* end ports */
    uint64_t service_id;
    uint16_t qos_class;
    uint16_t pkey; /* 0 if it gave none */
    bool has_service_id, has_qos_class;
};

/* NULL without a policy. */
const struct qos_level *qos_match(const struct qos_policy *qos, const struct qos_ports *ports,
                                  const struct qos_query *query);
