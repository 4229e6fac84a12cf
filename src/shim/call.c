#include "shim/call.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int shim_connect(void)
{
    const char *folder = getenv(SHIM_FOLDER_VARIABLE);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!folder || snprintf(address.sun_path, sizeof address.sun_path, "%s/" SHIM_SOCKET_NAME,
                            folder) >= (int)sizeof address.sun_path)
        return -ENOENT;
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return -errno;

    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int result = connection;
    struct ucred owner;
    socklen_t size = sizeof owner;
    if (TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, sizeof address)) < 0 ||
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &owner, &size) < 0)
        result = -errno;
    /* Once a simulation is over, anybody can make a folder of the same name. */
    else if (owner.uid != geteuid() && geteuid() != 0)
        result = -EACCES;
    if (result < 0)
        close(connection);
    pthread_setcancelstate(cancel_state, NULL);
    return result;
}

static int receive_answer(int connection, struct shim_answer *answer)
{
    int32_t result;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof answer->descriptors)];
    struct iovec parts[] = {{&result, sizeof result}, {answer->body, answer->room}};
    struct msghdr message = {
        .msg_iov = parts,
        .msg_iovlen = 2,
        .msg_control = control,
        .msg_controllen = sizeof control,
    };
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(connection, &message, MSG_CMSG_CLOEXEC));
    if (length < (ssize_t)sizeof result)
        return -ENODEV;
    answer->length = (size_t)length - sizeof result;

    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    size_t count = rights ? (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;
    if (count)
        memcpy(answer->descriptors, CMSG_DATA(rights), count * sizeof(int));
    if (!(message.msg_flags & MSG_CTRUNC))
        return result;
    while (count)
        close(answer->descriptors[--count]);
    return -EMFILE;
}

int shim_call(int connection, struct shim_request *request, size_t text_length,
              struct shim_answer *answer)
{
    struct shim_answer unwanted = {0};
    answer = answer ? answer : &unwanted;
    answer->length = 0;
    request->version = SHIM_VERSION;
    size_t length = offsetof(struct shim_request, text) + text_length;

    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int result = TEMP_FAILURE_RETRY(send(connection, request, length, MSG_NOSIGNAL)) < 0
                     ? -ENODEV
                     : receive_answer(connection, answer);
    pthread_setcancelstate(cancel_state, NULL);
    return result;
}
