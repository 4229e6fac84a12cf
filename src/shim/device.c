/* Opening and closing umad devices, and registering their agents. */
#include "shim/device.h"

#include <sys/mman.h>
#include <unistd.h>

#include "wire/general.h"

enum { MASK_SIZE = 16, LONG_BITS = 8 * sizeof(long) };

static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static struct shim_device *_Atomic devices;

struct shim_device *shim_find_device(int fd)
{
    struct shim_device *device = fd < 0 ? NULL : devices;
    while (device && device->bell != fd)
        device = device->next;
    return device;
}

int shim_device_call(struct shim_device *device, enum shim_call call, uint32_t number,
                     const struct umad_reg_attr *agent)
{
    struct shim_request request;
    memset(&request, 0, offsetof(struct shim_request, text));
    request.call = call;
    request.number = number;
    if (agent)
        request.agent = *agent;
    pthread_mutex_lock(&device->call_lock);
    int result = shim_call(device->connection, &request, 0, NULL);
    pthread_mutex_unlock(&device->call_lock);
    return result;
}

/* Leaves the bell to the caller. */
static void release(struct shim_device *device)
{
    pthread_mutex_lock(&device->send_lock);
    pthread_mutex_lock(&device->receive_lock);
    /* As in the kernel, the agents' methods are free again by the time that closing returns. */
    for (uint32_t agent = 0; agent < UMAD_CA_MAX_AGENTS; agent++)
        if (device->agents >> agent & 1)
            shim_device_call(device, SHIM_UNREGISTER, agent, NULL);
    device->bell = -1;
    device->agents = 0;
    munmap(device->shared, sizeof *device->shared);
    close(device->connection);
    close(device->kick);
    pthread_mutex_unlock(&device->receive_lock);
    pthread_mutex_unlock(&device->send_lock);
}

static struct shim_device *vacant_device(int fd)
{
    /* The number is in use only if the program closed it behind this library's back. */
    struct shim_device *device = shim_find_device(fd);
    if (device)
        release(device);
    for (device = devices; device; device = device->next)
        if (device->bell < 0)
            return device;

    if (!(device = calloc(1, sizeof *device)))
        return NULL;
    pthread_mutex_init(&device->send_lock, NULL);
    pthread_mutex_init(&device->receive_lock, NULL);
    pthread_mutex_init(&device->call_lock, NULL);
    device->bell = -1;
    device->next = devices;
    devices = device;
    return device;
}

static int open_device(int port)
{
    char explanation[1024];
    struct shim_answer answer = {.body = explanation, .room = sizeof explanation};
    int connection;
    int result = shim_call_host(SHIM_OPEN, port, &answer, &connection);
    if (result < 0)
        return shim_fail(EIO, -result);

    const int *given = answer.descriptors;
    struct shim_device *device = vacant_device(given[SHIM_BELL]);
    void *memory = device ? mmap(NULL, sizeof *device->shared, PROT_READ | PROT_WRITE, MAP_SHARED,
                                 given[SHIM_MEMORY], 0)
                          : MAP_FAILED;
    close(given[SHIM_MEMORY]);
    if (memory == MAP_FAILED) {
        close(given[SHIM_BELL]);
        close(given[SHIM_KICK]);
        close(connection);
        return shim_fail(EIO, ENOMEM);
    }
    device->shared = memory;
    device->connection = connection;
    device->kick = given[SHIM_KICK];
    device->port = port;
    device->bell = given[SHIM_BELL];
    shim_enable_pkey_index();
    return device->bell;
}

static int lock_devices(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&devices_lock);
    return cancel_state;
}

static void unlock_devices(int cancel_state)
{
    pthread_mutex_unlock(&devices_lock);
    pthread_setcancelstate(cancel_state, NULL);
}

int umad_open_port(const char *ca_name, int portnum)
{
    int port = shim_choose_port(ca_name, portnum);
    if (port < 0)
        return port;
    int cancel_state = lock_devices();
    int fd = open_device(port);
    unlock_devices(cancel_state);
    return fd;
}

int umad_open_smi_port(const char *ca_name, int portnum)
{
    return umad_open_port(ca_name, portnum);
}

int umad_close_port(int portid)
{
    int cancel_state = lock_devices();
    struct shim_device *device = shim_find_device(portid);
    if (device) {
        release(device);
        close(portid);
    }
    unlock_devices(cancel_state);
    return 0;
}

int umad_get_fd(int portid)
{
    return portid;
}

/* Registers `agent`, or if that is NULL unregisters `number`. */
static int change_agents(int fd, const struct umad_reg_attr *agent, uint32_t number)
{
    struct shim_device *device = shim_find_device(fd);
    if (!device)
        return -EBADF;
    pthread_mutex_lock(&device->send_lock);
    int result = -EBADF;
    if (device->bell == fd)
        result = shim_device_call(device, agent ? SHIM_REGISTER : SHIM_UNREGISTER, number, agent);
    if (result >= 0)
        device->agents ^= UINT32_C(1) << (agent ? (uint32_t)result : number);
    pthread_mutex_unlock(&device->send_lock);
    return result;
}

static int register_by_mask(int fd, struct umad_reg_attr agent, const long *mask)
{
    for (size_t i = 0; mask && i < MASK_SIZE / sizeof(long); i++)
        agent.method_mask[i * LONG_BITS / 64] |= (uint64_t)(unsigned long)mask[i]
                                                 << i * LONG_BITS % 64;
    int result = change_agents(fd, &agent, 0);
    return result < 0 ? shim_fail(EPERM, -result) : result;
}

int umad_register(int portid, int mgmt_class, int mgmt_version, uint8_t rmpp_version,
                  long method_mask[MASK_SIZE / sizeof(long)])
{
    enum { OPENIB_OUI = 0x001405 };
    struct umad_reg_attr agent = {
        .mgmt_class = (uint8_t)mgmt_class,
        .mgmt_class_version = (uint8_t)mgmt_version,
        .oui = OPENIB_OUI,
        .rmpp_version = rmpp_version,
    };
    return register_by_mask(portid, agent, method_mask);
}

int umad_register_oui(int portid, int mgmt_class, uint8_t rmpp_version, uint8_t oui[3],
                      long method_mask[MASK_SIZE / sizeof(long)])
{
    if (!class_has_oui((unsigned)mgmt_class))
        return -EINVAL;
    struct umad_reg_attr agent = {
        .mgmt_class = (uint8_t)mgmt_class,
        .mgmt_class_version = 1,
        .oui = (uint32_t)wire_get(oui, 0, 24),
        .rmpp_version = rmpp_version,
    };
    return register_by_mask(portid, agent, method_mask);
}

/* Unlike the others, this returns a positive errno value. */
int umad_register2(int port_fd, struct umad_reg_attr *attr, uint32_t *agent_id)
{
    if (!attr || !agent_id || (class_has_oui(attr->mgmt_class) && attr->oui >> 24))
        return EINVAL;
    if (attr->flags & ~(uint32_t)UMAD_USER_RMPP) {
        attr->flags = UMAD_USER_RMPP;
        return EINVAL;
    }
    int result = change_agents(port_fd, attr, 0);
    if (result < 0)
        return errno = -result;
    *agent_id = (uint32_t)result;
    return 0;
}

int umad_unregister(int portid, int agentid)
{
    int result = change_agents(portid, NULL, (uint32_t)agentid);
    return result < 0 ? shim_fail(1, -result) : 0;
}
