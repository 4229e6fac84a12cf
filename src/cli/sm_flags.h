/* The command line of `ibweave sm`, which takes OpenSM's flags too. */
#pragma once

#include "cli/connection.h"
#include "sm/options.h"

struct sm_flags {
    struct connection connection;
    struct manager_options options;
    struct policy_source source;
    const char *state;
    const char *log_file;
    const char *pid_file;
    const char *listen;
    bool print_config;
    bool json;
    ARRAY(char *) texts; /* that the source points into */
};

/* Fills zeroed flags, or exits. */
void sm_flags_parse(struct sm_flags *flags, int argc, char **argv);
void sm_flags_free(struct sm_flags *flags);
