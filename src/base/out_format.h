/* Between the writer and its two formats. */
#pragma once

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/out.h"

enum { OUT_MAX_DEPTH = 16 };

enum out_nesting { OUT_OBJECT, OUT_LINE, OUT_LIST, OUT_ROW, OUT_TABLE };

enum out_value {
    OUT_BARE,   /* a number or a truth value */
    OUT_WORD,   /* a string that needs no escaping */
    OUT_STRING, /* anyone's text */
};

struct out_level {
    enum out_nesting nesting;
    const char *key;
    size_t members;
    unsigned indent; /* text: of its members */
    bool headed;     /* text: its key has been written */
    bool on_one_line;
};

struct out_cell {
    const char *column;
    char *text;
    size_t row;
    bool is_number;
};

struct out {
    const struct out_syntax *syntax;
    FILE *stream;
    struct buffer pending;
    struct buffer scratch;
    struct out_level levels[OUT_MAX_DEPTH]; /* level 0 is the top */
    unsigned depth;
    ARRAY(struct out_cell) cells; /* text: the open table */
};

/* `begin` and `end` see their level as the innermost one. `members` counts those before this one.
 */
struct out_syntax {
    void (*begin)(struct out *out);
    void (*end)(struct out *out);
    void (*value)(struct out *out, const char *key, enum out_value kind, const char *text,
                  size_t length);
};

extern const struct out_syntax out_json_syntax;
extern const struct out_syntax out_text_syntax;
