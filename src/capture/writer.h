/* Writes ERF records to a pcap file that is its owner's alone, rotating it if asked. It blocks. */
#pragma once

#include "base/error.h"
#include "wire/carriers.h"

struct capture_destination {
    const char *path; /* or NULL, to take over `fd` */
    int fd;
    uint64_t file_size;  /* in bytes, after which the file becomes PATH.1; 0 for no limit */
    unsigned file_count; /* how many to keep then, PATH included */
};

struct capture_writer;

/* It refuses to overwrite a file that is not a capture. */
struct capture_writer *capture_writer_open(const struct capture_destination *destination,
                                           struct error *error);

/* The packet follows its ERF header. */
bool capture_writer_add(struct capture_writer *writer, const struct erf *record,
                        struct error *error);
bool capture_writer_flush(struct capture_writer *writer, struct error *error);
void capture_writer_close(struct capture_writer *writer);
