/* The management keys (M_Key) that ports may demand, and the files that hold them. */
#pragma once

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/guid_map.h"

enum { SECRET_BYTES = 32, MOST_KEY_GUESSES = 6 };

struct key_entry {
    uint64_t guid;
    uint64_t key;
};

/* A key for each port GUID, as in OpenSM's guid2mkey. All zeros is an empty one. */
struct key_book {
    ARRAY(struct key_entry) entries;
    struct guid_map by_guid;
};

/* 0 if it has none. */
uint64_t key_book_get(const struct key_book *book, uint64_t guid);
/* False if it held that already. */
bool key_book_put(struct key_book *book, uint64_t guid, uint64_t key);
bool key_book_read(struct key_book *book, const char *path, struct error *error);
void key_book_format(const struct key_book *book, struct buffer *text);
void key_book_free(struct key_book *book);

/* From which each port's own key is derived. */
struct secret {
    bool is_set;
    uint8_t bytes[SECRET_BYTES];
};

/* The file holds one word of 32 characters or more, and not everybody may read it. */
bool secret_read(struct secret *secret, const char *path, struct error *error);
/* Never 0. */
uint64_t secret_port_key(const struct secret *secret, uint64_t guid);

/* All zeros knows no key. */
struct keyring {
    struct key_book given;  /* what each port was last given */
    struct key_book former; /* what it had before, and has still if that never arrived */
    struct secret secret;
    uint64_t m_key;             /* one for all ports */
    const struct keyring *next; /* less likely keys, borrowed; or NULL */
};

/* Adds a file that holds a key, "m_key KEY", a secret, or lines of "GUID KEY". */
bool keyring_read(struct keyring *ring, const char *path, struct error *error);
void keyring_free(struct keyring *ring);

struct key_guesses {
    uint64_t at[MOST_KEY_GUESSES]; /* the likeliest first; at[0] is 0 if there is none */
    unsigned count;
};

/* The keys that a port may hold; `guid` is 0 for a node that has not yet said who it is. `likely`
 * goes first if it is not 0. The ring may be NULL. */
struct key_guesses keyring_guess(const struct keyring *ring, uint64_t guid, uint64_t likely);
