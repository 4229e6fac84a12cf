/* The P_Key table that each port was last given or found with, by GUID. It is what restores a port
 * after a reboot while there is no partition file. */
#pragma once

#include "policy/key_lists.h"
#include "sm/state_file.h"

struct tenant_port {
    uint64_t guid;
    uint32_t table; /* in `tables` */
};

/* All zeros is an empty book. */
struct tenant_book {
    ARRAY(struct tenant_port) ports;
    struct guid_map by_guid;
    struct key_lists tables;
    uint64_t digest;  /* of the partition file that it follows; 0 for none */
    bool has_tenants; /* some table is more, or less, than the default partition in full */
    /* The last master's partitions were not ours, so the fabric keeps them until a reload. */
    bool is_held;
    bool unsaved;
};

/* `at` is NULL for a port that is not in the book. */
struct key_list tenant_book_find(const struct tenant_book *book, uint64_t guid);
void tenant_book_put(struct tenant_book *book, uint64_t guid, struct key_list table);
void tenant_book_hold(struct tenant_book *book, bool is_held);
void tenant_book_free(struct tenant_book *book);

bool tenant_book_read(struct tenant_book *book, struct text_file *file, struct error *error);
void tenant_book_format(const struct tenant_book *book, struct buffer *text);
