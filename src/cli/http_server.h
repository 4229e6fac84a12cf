/* A read-only HTTP server with bounds on all that a client can make it hold. */
#pragma once

#include <event2/http.h>

#include "base/error.h"
#include "cli/loop.h"
#include "web/packed.h"

enum { HTTP_MOST_CLIENTS = 64, HTTP_MOST_REQUEST_BYTES = 8192, HTTP_PATIENCE_SECONDS = 30 };

enum http_status { HTTP_FORBIDDEN = 403 }; /* libevent names the others */

struct http_server;
struct http_client;

/* Gets each GET and HEAD. It replies, or takes a ticket to reply later. */
typedef void http_handler(void *context, struct http_client *client, const char *path);

/* `address` is HOST:PORT, [IPV6]:PORT, or a port alone for loopback. Port 0 takes any that is free.
 */
struct http_server *http_server_create(struct loop *loop, const char *address, http_handler *handle,
                                       void *context, struct error *error);
void http_server_destroy(struct http_server *server);

/* Such as "http://127.0.0.1:9873/". */
const char *http_server_url(const struct http_server *server);

/* From the query string, or NULL. */
const char *http_parameter(const struct http_client *client, const char *name);

/* Releases the document. `last_words` follow it. */
void http_reply(struct http_client *client, int status, const char *type, struct packed *document,
                const char *last_words);
void http_reply_json(struct http_client *client, struct packed *document);
/* As {"error": TEXT}. */
void http_refuse(struct http_client *client, int status, const char *text);

uint64_t http_ticket(const struct http_client *client);
/* NULL if that client has left. */
struct http_client *http_redeem(struct http_server *server, uint64_t ticket);
