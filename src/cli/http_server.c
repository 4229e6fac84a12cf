#include "cli/http_server.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <signal.h>

#include "base/alloc.h"
#include "base/number.h"

enum { PIECE_BYTES = 1 << 18 };

struct http_client {
    struct http_server *server;
    struct bufferevent *stream;
    struct evhttp_connection *connection; /* NULL until it has been enrolled */
    struct event *timer;
    uint64_t ticket; /* rises with each connection and request */

    /* While a reply is owed. */
    struct evhttp_request *request;
    struct evkeyvalq parameters;
    struct unpacker *unpacker;
    char *last_words;
};

struct http_server {
    struct evhttp *http;
    http_handler *handle;
    void *context;
    char *host;
    char *url;
    bool is_loopback;
    ARRAY(struct http_client *) clients;
    uint64_t tickets;
};

static void end_request(struct http_client *client)
{
    if (client->unpacker)
        unpacker_destroy(client->unpacker);
    free(client->last_words);
    evhttp_clear_headers(&client->parameters);
    client->request = NULL;
    client->unpacker = NULL;
    client->last_words = NULL;
}

static void forget_client(struct evhttp_connection *connection, void *context)
{
    (void)connection;
    struct http_client *client = context;
    struct http_server *server = client->server;
    /* libevent leaves a request that has lost its connection to whoever owes the reply. */
    if (client->request && !evhttp_request_get_connection(client->request))
        evhttp_request_free(client->request);
    end_request(client);
    for (uint32_t index = 0; index < server->clients.count; index++)
        if (server->clients.at[index] == client)
            server->clients.at[index] = server->clients.at[--server->clients.count];
    event_free(client->timer);
    free(client);
}

/* The time runs for the whole of a request and its reply, so trickling gains nothing. */
static void start_clock(struct http_client *client)
{
    client->ticket = ++client->server->tickets;
    evtimer_add(client->timer, &(struct timeval){.tv_sec = HTTP_PATIENCE_SECONDS});
}

/* A newcomer is never refused, or idlers could lock the scraper out. They go first. */
static void make_room(struct http_server *server)
{
    struct http_client *oldest = NULL;
    uint32_t enrolled = 0;
    FOR_EACH (each, server->clients) {
        struct http_client *client = *each;
        enrolled += client->connection != NULL;
        if (client->connection &&
            (!oldest || (!client->request == !oldest->request ? client->ticket < oldest->ticket
                                                              : !client->request)))
            oldest = client;
    }
    if (enrolled >= HTTP_MOST_CLIENTS)
        evhttp_connection_free(oldest->connection);
}

/* libevent 2.1 does not tell of a new connection, but makes it its stream's callback argument. */
static void enrol(struct http_client *client)
{
    void *connection;
    struct bufferevent *stream = client->stream;
    bufferevent_getcb(stream, NULL, NULL, NULL, &connection);
    if (connection) {
        make_room(client->server);
        client->connection = connection;
        evhttp_connection_set_closecb(connection, forget_client, client);
        setsockopt(bufferevent_getfd(stream), IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        start_clock(client);
    } else {
        forget_client(NULL, client);
    }
    bufferevent_decref(stream);
}

static void on_timer(evutil_socket_t fd, short events, void *context)
{
    (void)fd, (void)events;
    struct http_client *client = context;
    if (client->connection)
        evhttp_connection_free(client->connection);
    else
        enrol(client);
}

static struct bufferevent *open_stream(struct event_base *base, void *context)
{
    struct http_client *client = NEW(struct http_client);
    client->server = context;
    client->stream = bufferevent_socket_new(base, -1, 0);
    client->timer = evtimer_new(base, on_timer, client);
    client->parameters.tqh_last = &client->parameters.tqh_first;
    /* Requests that are sent ahead of their turn wait in the kernel. */
    bufferevent_setwatermark(client->stream, EV_READ, 0, (size_t)2 * HTTP_MOST_REQUEST_BYTES);
    bufferevent_set_max_single_write(client->stream, PIECE_BYTES);
    bufferevent_incref(client->stream);
    ARRAY_PUSH(client->server->clients, client);
    event_active(client->timer, EV_TIMEOUT, 0);
    return client->stream;
}

static bool is_loopback(const char *numeric_host)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, numeric_host, &v4) == 1)
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return inet_pton(AF_INET6, numeric_host, &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6);
}

/* Otherwise any web page could read us, by pointing its own name at 127.0.0.1. */
static bool is_for_us(const struct http_server *server, struct evhttp_request *request)
{
    const char *host = evhttp_request_get_host(request);
    return !server->is_loopback || !host || is_loopback(host) || strcmp(host, "[::1]") == 0 ||
           strcasecmp(host, "localhost") == 0 || strcasecmp(host, server->host) == 0;
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct http_server *server = context;
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(request);
    const char *query = evhttp_uri_get_query(uri), *path = evhttp_uri_get_path(uri);
    FOR_EACH (each, server->clients) {
        struct http_client *client = *each;
        if (client->connection != evhttp_request_get_connection(request))
            continue;
        client->request = request;
        start_clock(client);
        if (!is_for_us(server, request))
            http_refuse(client, HTTP_FORBIDDEN, "on loopback, the Host must be localhost");
        else if (query && evhttp_parse_query_str(query, &client->parameters) != 0)
            http_refuse(client, HTTP_BADREQUEST, "the query must be NAME=VALUE pairs");
        else
            server->handle(server->context, client, path ? path : "");
        return;
    }
}

static bool resolve(struct http_server *server, const char *address, struct addrinfo **found,
                    struct error *error)
{
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    int length = colon ? (int)(colon - address) : 0;
    bool in_brackets = length > 1 && address[0] == '[' && address[length - 1] == ']';
    uint64_t number;
    server->host = length ? alloc_printf("%.*s", length - 2 * in_brackets, address + in_brackets)
                          : alloc_printf("127.0.0.1");
    if (!number_parse(port, &number) || number > UINT16_MAX ||
        (!in_brackets && strchr(server->host, ':')))
        return FAIL(error, ERROR_INPUT, "--listen %s: expected HOST:PORT, [IPV6]:PORT or PORT",
                    address);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int cause = getaddrinfo(server->host, port, &hints, found);
    return !cause || FAIL(error, ERROR_INPUT, "--listen %s: %s", address, gai_strerror(cause));
}

static bool listen_on(struct http_server *server, struct loop *loop, const char *address,
                      struct error *error)
{
    struct addrinfo *found;
    if (!resolve(server, address, &found, error))
        return false;
    struct evconnlistener *listener =
        evconnlistener_new_bind(loop_base(loop), NULL, NULL,
                                LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE,
                                2 * HTTP_MOST_CLIENTS, found->ai_addr, (int)found->ai_addrlen);
    int cause = errno;
    freeaddrinfo(found);
    if (!listener)
        return FAIL(error, ERROR_INPUT, "--listen %s: %s", address, strerror(cause));
    evhttp_bind_listener(server->http, listener);

    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    getsockname(evconnlistener_get_fd(listener), (struct sockaddr *)&bound, &size);
    getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    server->is_loopback = is_loopback(host);
    server->url = alloc_printf(strchr(host, ':') ? "http://[%s]:%s/" : "http://%s:%s/", host, port);
    return true;
}

struct http_server *http_server_create(struct loop *loop, const char *address, http_handler *handle,
                                       void *context, struct error *error)
{
    struct http_server *server = NEW(struct http_server);
    *server = (struct http_server){evhttp_new(loop_base(loop)), handle, .context = context};
    evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_max_headers_size(server->http, HTTP_MOST_REQUEST_BYTES);
    evhttp_set_max_body_size(server->http, 0);
    evhttp_set_bevcb(server->http, open_stream, server);
    evhttp_set_gencb(server->http, on_request, server);
    signal(SIGPIPE, SIG_IGN);
    if (listen_on(server, loop, address, error))
        return server;
    http_server_destroy(server);
    return NULL;
}

void http_server_destroy(struct http_server *server)
{
    evhttp_free(server->http);
    for (uint32_t index = server->clients.count; index-- > 0;)
        enrol(server->clients.at[index]); /* which finds its connection gone */
    ARRAY_FREE(server->clients);
    free(server->host);
    free(server->url);
    free(server);
}

const char *http_server_url(const struct http_server *server)
{
    return server->url;
}

const char *http_parameter(const struct http_client *client, const char *name)
{
    return evhttp_find_header(&client->parameters, name);
}

static bool takes_gzip(struct evhttp_request *request)
{
    const char *codings =
        evhttp_find_header(evhttp_request_get_input_headers(request), "Accept-Encoding");
    const char *gzip = codings ? strcasestr(codings, "gzip") : NULL;
    const char *weight = gzip ? memchr(gzip, '=', strcspn(gzip, ",")) : NULL;
    return gzip && (!weight || strtod(weight + 1, NULL) > 0);
}

static void release_document(const void *bytes, size_t length, void *document)
{
    (void)bytes, (void)length;
    packed_release(document);
}

static void send_packed(struct evhttp_request *request, int status, struct packed *document,
                        const char *last_words)
{
    struct evbuffer *body = evhttp_request_get_output_buffer(request);
    const struct buffer *bytes = packed_bytes(document);
    struct buffer ending = {0};
    packed_add_ending(document, last_words, &ending);
    evbuffer_add_reference(body, bytes->bytes, bytes->length, release_document,
                           packed_hold(document));
    evbuffer_add(body, ending.bytes, ending.length);
    buffer_free(&ending);
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Encoding", "gzip");
    evhttp_send_reply(request, status, NULL, NULL);
}

/* The next piece is unpacked only when the client has taken the last. */
static void send_piece(struct evhttp_connection *connection, void *context)
{
    (void)connection;
    struct http_client *client = context;
    struct evhttp_request *request = client->request;
    struct evbuffer *piece = evbuffer_new();
    struct evbuffer_iovec room;
    evbuffer_reserve_space(piece, PIECE_BYTES, &room, 1);
    room.iov_len = unpacker_read(client->unpacker, room.iov_base, PIECE_BYTES);
    evbuffer_commit_space(piece, &room, 1);
    if (room.iov_len == PIECE_BYTES) {
        evhttp_send_reply_chunk_with_cb(request, piece, send_piece, client);
    } else {
        evbuffer_add(piece, client->last_words, strlen(client->last_words));
        end_request(client);
        evhttp_send_reply_chunk(request, piece);
        evhttp_send_reply_end(request);
    }
    evbuffer_free(piece);
}

void http_reply(struct http_client *client, int status, const char *type, struct packed *document,
                const char *last_words)
{
    struct evhttp_request *request = client->request;
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", type);
    evhttp_add_header(headers, "Cache-Control", "no-store");
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    evhttp_add_header(headers, "Content-Security-Policy", "default-src 'self'; img-src data:");
    if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD) {
        end_request(client);
        evhttp_send_reply(request, status, NULL, NULL);
    } else if (takes_gzip(request)) {
        end_request(client);
        send_packed(request, status, document, last_words);
    } else {
        char length[24];
        snprintf(length, sizeof length, "%zu", packed_plain_length(document) + strlen(last_words));
        evhttp_add_header(headers, "Content-Length", length);
        client->unpacker = unpacker_create(document);
        client->last_words = alloc_printf("%s", last_words);
        evhttp_send_reply_start(request, status, NULL);
        send_piece(NULL, client);
    }
    packed_release(document);
}

void http_reply_json(struct http_client *client, struct packed *document)
{
    http_reply(client, HTTP_OK, "application/json", document, "");
}

void http_refuse(struct http_client *client, int status, const char *text)
{
    struct packed *document = packed_create();
    struct out *out = packed_open_json(document);
    out_object(out, NULL);
    out_string(out, "error", text);
    out_end(out);
    http_reply(client, status, "application/json", packed_close_json(document, out), "");
}

uint64_t http_ticket(const struct http_client *client)
{
    return client->ticket;
}

struct http_client *http_redeem(struct http_server *server, uint64_t ticket)
{
    FOR_EACH (client, server->clients)
        if ((*client)->ticket == ticket && (*client)->request)
            return *client;
    return NULL;
}
