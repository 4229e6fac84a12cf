/* Reads node records: ibnetdiscover's usual output, and ibsim's net files, which are the same
 * grammar with most of it left out. */
#pragma once

#include "fabric/draft.h"

/* The settings that lines such as devid=0x1017 make for the records after them. */
struct record_settings {
    uint64_t guid_base[NODE_ROUTER + 1];
    uint64_t next_guid[NODE_ROUTER + 1];
    uint64_t vendor_id, device_id;
    uint64_t widths, speeds, extended_speeds; /* PortInfo's masks of what is enabled */

    /* For the next record only. */
    bool has_guid;
    uint64_t system_guid, port0_guid;
};

struct records {
    struct draft *draft;
    struct record_settings settings;
    uint32_t node;        /* whose port lines follow, or NONE */
    struct place heading; /* the first line that promises a record, until that record comes */
    struct place last;    /* the last line of the last record */
    bool last_has_rate;
    bool any_has_rate;
    bool merged_switch;
};

void records_start(struct records *records, struct draft *draft);
bool records_starts_node(const char *line);
/* Passes over a line that belongs to no record. Fails with the cause alone. */
bool records_read_line(struct records *records, const char *line, struct place place,
                       struct error *error);
/* Looks for the signs of a cut that matching the links does not show. `ends_in_record` says that
 * the last line of the last record has no line ending. */
bool records_check_end(const struct records *records, bool ends_in_record, struct error *error);
