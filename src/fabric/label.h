/* A label is a file's own identifier for a node: "S-0002c90400001230" from ibnetdiscover, or any
 * name in an ibsim net file. */
#pragma once

#include <string.h>

#include "base/random.h"
#include "fabric/cursor.h"
#include "wire/subnet.h"

/* The key of fabric.node_by_label. */
static inline uint64_t label_key(const char *label, size_t length)
{
    return hash_text(label, length);
}

/* How ibnetdiscover spells each type of node. */
struct node_words {
    char letter;          /* in a label */
    const char *record;   /* at the head of a record */
    const char *guid_key; /* on the line before it */
    const char *column;   /* in a port list */
};

static inline const struct node_words *node_words(unsigned type)
{
    static const struct node_words words[] = {
        {'?', "???", "???guid", "??"},
        [NODE_ADAPTER] = {'H', "Ca", "caguid", "CA"},
        [NODE_SWITCH] = {'S', "Switch", "switchguid", "SW"},
        [NODE_ROUTER] = {'R', "Rt", "rtguid", "RT"},
    };
    return &words[type <= NODE_ROUTER ? type : 0];
}

/* The GUID in a label of ibnetdiscover's making; 0 for any other label. */
static inline uint64_t label_guid(const char *label, size_t length)
{
    if (length != sizeof "S-0123456789abcdef" - 1 || !strchr("HSR", label[0]) || label[1] != '-')
        return 0;
    const char *at = label + 2;
    uint64_t guid;
    return take_hex(&at, &guid) && at == label + length ? guid : 0;
}
