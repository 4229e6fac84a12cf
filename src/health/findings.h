/* What is wrong with a fabric: each finding has a kind, a place and its evidence. */
#pragma once

#include "base/out.h"
#include "fabric/fabric.h"

enum severity {
    SEVERITY_ERROR,   /* traffic is lost, or cannot flow */
    SEVERITY_WARNING, /* it flows, but worse than it should */
    SEVERITY_NOTE,    /* worth knowing, and no fault */
};

/* Worst first. */
enum finding_kind {
    FINDING_NO_LINK,
    FINDING_NO_MASTER,
    FINDING_TWO_MASTERS,
    FINDING_DUPLICATE_GUID,
    FINDING_DUPLICATE_LID,
    FINDING_CREDIT_LOOP,
    FINDING_SWITCH_GONE, /* only a monitor, which remembers, finds this and the two of links down */
    FINDING_SILENT_NODE,
    FINDING_LINK_DOWN,
    FINDING_NOT_ACTIVE,
    FINDING_LOST_ROUTE,
    FINDING_BROKEN_MULTICAST,
    FINDING_MTU_MISMATCH,
    FINDING_VL_MISMATCH,
    FINDING_PKEY_MISMATCH,
    FINDING_WRONG_MASTER,
    FINDING_MISSING_DEVICE,
    FINDING_MISSING_CABLE,
    FINDING_SWAPPED_CABLES,
    FINDING_MOVED_CABLE,
    FINDING_HOST_DOWN,
    FINDING_FLAPPING_LINK,
    FINDING_RISING_ERRORS,
    FINDING_SLOW_LINK,
    FINDING_UNTRAINED_LINK,
    FINDING_FEW_UPLINKS,
    FINDING_STUCK_COUNTER,
    FINDING_HIGH_ERRORS,
    FINDING_CONGESTED_LINK,
    FINDING_EXTRA_CABLE,
    FINDING_REPLACED_DEVICE,
    FINDING_SILENT_MANAGER,
    FINDING_UNCHECKED,
    FINDING_LOOPED_CABLE,
    FINDING_SWITCH_ROUTE,
    FINDING_SWITCH_LOOP,
    FINDING_SAMPLED_PATHS,
    FINDING_LIMITED_LINKS,
    FINDING_KIND_COUNT,
};

struct finding_type {
    const char *word; /* for programs */
    enum severity severity;
    const char *title;
    const char *advice; /* what to do, where the finding itself has no `fix` */
};

const struct finding_type *finding_type(enum finding_kind kind);
const char *severity_word(enum severity severity);

struct finding {
    enum finding_kind kind;
    uint32_t port; /* where it is: this port and its link, or a switch's port 0; NONE for nowhere */
    double weight; /* of two findings of one kind, the heavier is the worse */
    char *text;    /* the place and the evidence; may quote anyone's text */
    char *fix;     /* the very move that would mend it, or NULL */
    uint32_t serial;
};

/* All zeros is an empty list. */
struct findings {
    ARRAY(struct finding) list;
};

/* The result lasts until the next is added. */
__attribute__((format(printf, 4, 5))) struct finding *findings_add(struct findings *findings,
                                                                   enum finding_kind kind,
                                                                   uint32_t port,
                                                                   const char *format, ...);
/* Adds a copy of one that was found earlier, at the index that its port has now. */
void findings_repeat(struct findings *findings, const struct finding *finding, uint32_t port);
/* Worst first. */
void findings_sort(struct findings *findings);
uint32_t findings_count(const struct findings *findings, enum severity severity);
/* True if all are notes. */
bool findings_are_harmless(const struct findings *findings);
void findings_free(struct findings *findings);

/* Writes sorted findings as the list "findings": one entry a kind, with at most `shown` of its
 * cases. Programs get each case's ends as fields too. */
void findings_out(struct out *out, const struct findings *findings, const struct fabric *fabric,
                  uint32_t shown, bool for_programs);
