/* What the files of the replacement libibumad share. */
#pragma once

#include <errno.h>
#include <string.h>

#include "shim/call.h"

#ifdef SHIM_OLD_HEADER
/* What libibumad has gained since the release whose header is installed. */
struct umad_ca_pair {
    char smi_name[UMAD_CA_NAME_LEN];
    uint32_t smi_preferred_port;
    char gsi_name[UMAD_CA_NAME_LEN];
    uint32_t gsi_preferred_port;
};

int umad_open_smi_port(const char *ca_name, int portnum);
int umad_get_smi_gsi_pairs(struct umad_ca_pair pairs[], size_t max);
int umad_get_smi_gsi_pair_by_ca_name(const char *name, uint8_t portnum, struct umad_ca_pair *pair,
                                     unsigned enforce_smi);
#endif

/* Sets errno to `cause`, and returns the negative of `result`. */
static inline int shim_fail(int result, int cause)
{
    errno = cause;
    return -result;
}

static inline bool shim_program_is(const char *name)
{
    return strcmp(program_invocation_short_name, name) == 0;
}

/* Makes a call about the node that SIM_HOST names, and says once why if there is no such node or
 * no simulator. The connection is left in `kept`, unless that is NULL or the call fails. */
int shim_call_host(enum shim_call call, int port, struct shim_answer *answer, int *kept);

/* The port that a program means by these, either of which may be 0, or a negative errno value. */
int shim_choose_port(const char *ca_name, int port);

/* From now on the header of a buffer has room for a P_Key index. */
void shim_enable_pkey_index(void);
