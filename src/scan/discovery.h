/* Finds out what is connected to what, from nothing or by bringing an earlier scan up to date.
 *
 * A link between two known switches counts only when a probe from each end has reached the other,
 * which is what tells a second path from a second switch with the same GUID. Active links are
 * followed first, so of two nodes with one GUID the one in service is kept. */
#pragma once

#include "base/error.h"
#include "scan/pass.h"

enum discovery_wave { WAVE_ACTIVE_LINKS, WAVE_ALL_LINKS, WAVE_SECOND_LOOK };

struct discovery {
    struct engine *engine;
    struct scan *scan;
    struct pass pass;
    enum discovery_wave wave;
    bool clears_changes; /* the only Set that it can send; for the master alone */
    bool is_first;
    bool awaits_origin;
    bool changed;        /* the scan differs from what it was */
    bool lost_trunk;     /* a link between switches went, so somebody waits for a repair */
    bool cut_short;      /* and for that reason a probe was given up early */
    bool has_new_master; /* a port names another than it did, and not the local one */
    struct error error;  /* why it stopped, if it did */
};

/* An empty scan is filled. Of any other, the local port is read again, and what is asked for below.
 */
void discovery_start(struct discovery *discovery, struct engine *engine, struct scan *scan,
                     bool clears_changes);

/* Asks again whatever was silent in the earlier scan. Unless `patiently`, that is only what carries
 * traffic, and the rest is dropped. */
void discovery_retry_silent(struct discovery *discovery, bool patiently);

/* Reads the node again, and follows whatever has changed. */
void discovery_reread(struct discovery *discovery, uint32_t node);

/* Asks every switch whether a port has changed, and tries again whatever did not answer. */
void discovery_check_all(struct discovery *discovery);

/* True when it is over. The scan then holds what answers, and silent nodes that an earlier scan
 * knew and whose links are still Active, since those go on forwarding. Indices may have moved. */
bool discovery_run(struct discovery *discovery);
void discovery_stop(struct discovery *discovery);
