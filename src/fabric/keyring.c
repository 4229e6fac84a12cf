#include "fabric/keyring.h"

#include <inttypes.h>
#include <sodium.h>
#include <sys/stat.h>

#include "base/line.h"
#include "base/nearest.h"
#include "wire/layout.h"

#define SEPARATORS " \t,;="

enum { SHORTEST_SECRET = 32, MOST_PORTS = 1 << 20 };

uint64_t key_book_get(const struct key_book *book, uint64_t guid)
{
    uint32_t index = guid && book->entries.count ? guid_map_get(&book->by_guid, guid) : NONE;
    return index == NONE ? 0 : book->entries.at[index].key;
}

bool key_book_put(struct key_book *book, uint64_t guid, uint64_t key)
{
    if (key_book_get(book, guid) == key)
        return false;
    uint32_t index = guid_map_get(&book->by_guid, guid);
    if (index == NONE) {
        guid_map_put(&book->by_guid, guid, book->entries.count);
        ARRAY_PUSH(book->entries, (struct key_entry){guid, key});
    } else {
        book->entries.at[index].key = key;
    }
    return true;
}

/* The error quotes nothing, since any word here may be a key. */
static bool take_entry(struct key_book *book, const char *first, const char *second, char *rest,
                       struct error *error)
{
    uint64_t guid;
    uint64_t key;
    if (!second || line_word(&rest, SEPARATORS) || !word_guid(first, &guid, error) ||
        !word_key(second, &key, error))
        return FAIL(error, ERROR_INPUT, "expected a port GUID and its key, each in hex after 0x");
    key_book_put(book, guid, key);
    return book->entries.count <= MOST_PORTS ||
           FAIL(error, ERROR_INPUT, "more than the limit of %d ports", MOST_PORTS);
}

static bool take_book_line(void *book, char *line, struct error *error)
{
    const char *first = line_word(&line, SEPARATORS);
    const char *second = line_word(&line, SEPARATORS);
    return !first || take_entry(book, first, second, line, error);
}

bool key_book_read(struct key_book *book, const char *path, struct error *error)
{
    return line_read_file(path, true, take_book_line, book, error);
}

/* OpenSM needs the empty line after each entry. */
void key_book_format(const struct key_book *book, struct buffer *text)
{
    FOR_EACH (entry, book->entries)
        buffer_printf(text, "0x%016" PRIx64 " 0x%016" PRIx64 "\n\n", entry->guid, entry->key);
}

void key_book_free(struct key_book *book)
{
    ARRAY_FREE(book->entries);
    guid_map_free(&book->by_guid);
}

static bool take_secret(struct secret *secret, const char *word, struct error *error)
{
    if (secret->is_set)
        return FAIL(error, ERROR_INPUT, "a second secret");
    if (sodium_init() < 0)
        return FAIL(error, ERROR_FAULT, "libsodium did not start");
    crypto_generichash(secret->bytes, SECRET_BYTES, (const uint8_t *)word, strlen(word), NULL, 0);
    secret->is_set = true;
    return true;
}

static bool take_ring_line(void *context, char *line, struct error *error)
{
    struct keyring *ring = context;
    if (strlen(line) >= SHORTEST_SECRET && !strpbrk(line, " \t,;"))
        return take_secret(&ring->secret, line, error);
    const char *first = line_word(&line, SEPARATORS);
    const char *second = line_word(&line, SEPARATORS);
    if (!first)
        return true;
    if (second && !names_alike(first, "m_key"))
        return take_entry(&ring->given, first, second, line, error);
    if (!ring->m_key && word_key(second ? second : first, &ring->m_key, error))
        return true;
    return FAIL(error, ERROR_INPUT,
                "expected one key in hex after 0x, a secret of %d characters or more, or lines "
                "of a GUID and a key",
                SHORTEST_SECRET);
}

bool keyring_read(struct keyring *ring, const char *path, struct error *error)
{
    struct stat status;
    if (!line_read_file(path, false, take_ring_line, ring, error))
        return false;
    if (ring->secret.is_set && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_mode & S_IROTH)
        return FAIL(error, ERROR_INPUT, "%s: everybody may read this secret; run chmod o-r on it",
                    path);
    return true;
}

bool secret_read(struct secret *secret, const char *path, struct error *error)
{
    struct keyring ring = {0};
    bool whole = keyring_read(&ring, path, error);
    *secret = ring.secret;
    keyring_free(&ring);
    return whole &&
           (secret->is_set ||
            FAIL(error, ERROR_INPUT, "%s holds no secret; `openssl rand -hex 32` makes one", path));
}

/* Fabrics depend on this staying as it is: BLAKE2b, keyed, over the GUID. */
uint64_t secret_port_key(const struct secret *secret, uint64_t guid)
{
    uint8_t derived[crypto_kdf_BYTES_MIN];
    crypto_kdf_derive_from_key(derived, sizeof derived, guid, "ibw_mkey", secret->bytes);
    uint64_t key = wire_get(derived, 0, 64);
    return key ? key : 1;
}

void keyring_free(struct keyring *ring)
{
    key_book_free(&ring->given);
    key_book_free(&ring->former);
    sodium_memzero(ring, sizeof *ring);
}

static void add_guess(struct key_guesses *guesses, uint64_t key)
{
    for (unsigned i = 0; i < guesses->count; i++)
        if (guesses->at[i] == key)
            return;
    if (key && guesses->count < MOST_KEY_GUESSES)
        guesses->at[guesses->count++] = key;
}

/* Only keys that all ports share can hide who a node is, so any port's will do for a stranger. */
static uint64_t key_for(const struct key_book *book, uint64_t guid)
{
    return guid || !book->entries.count ? key_book_get(book, guid) : book->entries.at[0].key;
}

struct key_guesses keyring_guess(const struct keyring *ring, uint64_t guid, uint64_t likely)
{
    struct key_guesses guesses = {0};
    add_guess(&guesses, likely);
    for (; ring; ring = ring->next) {
        add_guess(&guesses, key_for(&ring->given, guid));
        if (ring->secret.is_set && guid)
            add_guess(&guesses, secret_port_key(&ring->secret, guid));
        add_guess(&guesses, ring->m_key);
        add_guess(&guesses, key_for(&ring->former, guid));
    }
    return guesses;
}
