/* What is wrong with a fabric, in words that name both ends of the link. */
#pragma once

#include "base/out.h"
#include "scan/scan.h"

struct fault {
    const char *kind; /* one word, for programs */
    char *text;
    bool keeps_down; /* something does not come up because of it */
};

struct faults {
    ARRAY(struct fault) list;
};

__attribute__((format(printf, 4, 5))) void faults_add(struct faults *faults, const char *kind,
                                                      bool keeps_down, const char *format, ...);

/* Adds what discovery met: silent nodes, duplicate GUIDs and odd cables. */
void faults_add_from_scan(struct faults *faults, const struct scan *scan);

bool faults_keep_down(const struct faults *faults);
void faults_out(struct out *out, const struct faults *faults);
void faults_free(struct faults *faults);
