/* Asks the SA for any record by FIELD=VALUE, changes those that it keeps, and hears its Reports. */
#pragma once

#include "query/query.h"
#include "wire/catalog.h"
#include "wire/sa.h"

struct record_request {
    const struct attribute *attribute; /* of the answer */
    unsigned method;
    uint64_t key; /* the SA_Key, or 0 */
    uint64_t components;
    uint8_t record[SA_DATA_SIZE];
};

/* The method that reads this kind of record. */
unsigned records_reading_method(const struct attribute *attribute);

/* Fills `record` and `components`. Where a field is a LID or a GID, its value may also be the name
 * of a port. A path starts at the local port unless it says otherwise. */
bool records_assign(struct record_request *request, struct query *query, char *const *assignments,
                    size_t count, struct error *error);

/* The records in a datagram of the SA's. */
struct record_span {
    const uint8_t *first;
    size_t stride;
    size_t count;
};

struct record_span records_in(const struct mad *reply, size_t length, size_t record_size);

/* The span points into `reply`. That no record matches is no failure. */
bool records_ask(const struct record_request *request, struct query *query, struct buffer *reply,
                 struct record_span *span, struct error *error);

/* Registers the class, if that is still to do. Only one program on a port can hear Reports. */
bool records_use(struct query *query, bool hears_reports, struct error *error);

/* Confirms a Report, and returns its Notice. NULL for any other request. */
const struct sa_notice *records_take_report(struct query *query, const struct datagram *request);
