/* The owner-only socket in a manager's state folder, through which `ibweave ctl` reaches it.
 *
 * A request is one line of the verb, "json" or "text", "dry" or "wet", and what to drain, with tabs
 * between. The reply is a line of the exit status and any error, and then the report. */
#pragma once

#include "cli/loop.h"
#include "sm/control.h"

#define CONTROL_SOCKET_NAME "control"

enum { CONTROL_LONGEST_REQUEST = 1024 };

/* The folder that holds each port's own state folder. */
const char *state_root(void);

/* A connected socket, or -1 with errno set. */
int control_connect(const char *folder);

struct control_server;

/* The caller holds the folder's lock. The task is woken for each request. */
struct control_server *control_server_create(const char *folder, struct loop *loop,
                                             struct task *task, struct error *error);
void control_server_destroy(struct control_server *server);

/* Call before manager_run. Returns when to call again. */
uint64_t control_server_run(struct control_server *server, struct manager *manager, uint64_t now);
