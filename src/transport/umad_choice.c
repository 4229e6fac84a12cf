#include "transport/umad_choice.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "wire/subnet.h"

struct candidate {
    struct umad_place place;
    uint64_t guid;
    unsigned state;
    bool is_ethernet;
    bool sm_disabled;
};

struct survey {
    ARRAY(struct candidate) ports;
    struct buffer passed_over; /* why each port is of no use */
};

static void add_ports(struct survey *survey, const char *name)
{
    umad_ca_t adapter;
    int result = umad_get_ca(name, &adapter);
    if (result < 0) {
        buffer_printf(&survey->passed_over, "; %s: reading its ports: %s", name, strerror(-result));
        return;
    }
    for (int number = 0; number <= adapter.numports && number < UMAD_CA_MAX_PORTS; number++) {
        const umad_port_t *port = adapter.ports[number];
        if (!port)
            continue;
        struct candidate candidate = {
            .place.port = number,
            .guid = be64toh(port->port_guid),
            .state = port->state,
            .is_ethernet = strcmp(port->link_layer, "Ethernet") == 0,
            .sm_disabled = be32toh(port->capmask) & CAP_SM_DISABLED,
        };
        snprintf(candidate.place.adapter, sizeof candidate.place.adapter, "%s", name);
        ARRAY_PUSH(survey->ports, candidate);
    }
    umad_release_ca(&adapter);
}

static const char *objection_to(const struct candidate *candidate, const struct umad_wish *wish)
{
    if (candidate->is_ethernet)
        return "is Ethernet";
    if (!candidate->guid)
        return "has no GUID";
    if ((wish->adapter && strcmp(wish->adapter, candidate->place.adapter) != 0) ||
        (wish->port && (int)wish->port != candidate->place.port) ||
        (wish->guid && wish->guid != candidate->guid))
        return "is not the one asked for";
    return NULL;
}

static int merit(const struct candidate *candidate)
{
    return (candidate->state > PORT_DOWN) + (candidate->state >= PORT_ACTIVE);
}

static const struct candidate *best_of(struct survey *survey, const struct umad_wish *wish)
{
    const struct candidate *best = NULL;
    FOR_EACH (candidate, survey->ports) {
        const char *objection = objection_to(candidate, wish);
        if (objection)
            buffer_printf(&survey->passed_over, "; %s port %d (0x%016" PRIx64 ") %s",
                          candidate->place.adapter, candidate->place.port, candidate->guid,
                          objection);
        else if (!best || merit(candidate) > merit(best))
            best = candidate;
    }
    return best;
}

/* The two sides share a port GUID, and the one without QP0 says IsSMDisabled. */
static const struct candidate *other_side(const struct survey *survey, const struct candidate *one)
{
    const struct candidate *best = NULL;
    FOR_EACH (other, survey->ports)
        if (other->guid == one->guid && other->sm_disabled != one->sm_disabled &&
            !other->is_ethernet && (!best || merit(other) > merit(best)))
            best = other;
    return best ? best : one;
}

bool umad_choose(const struct umad_wish *wish, struct umad_choice *choice, struct error *error)
{
    struct survey survey = {0};
    errno = 0;
    struct umad_device_node *devices = umad_get_ca_device_list();
    int listing_error = errno ? errno : ENODEV;
    umad_sort_ca_device_list(&devices, 0);
    for (const struct umad_device_node *device = devices; device; device = device->next)
        add_ports(&survey, device->ca_name);

    const struct candidate *best = best_of(&survey, wish);
    if (best) {
        const struct candidate *other = other_side(&survey, best);
        choice->smi = best->sm_disabled ? other->place : best->place;
        choice->gsi = best->sm_disabled ? best->place : other->place;
        choice->guid = best->guid;
    } else if (devices) {
        error_set(error, ERROR_UNREACHABLE, "no usable InfiniBand port%s",
                  buffer_string(&survey.passed_over));
    } else {
        error_set(error, ERROR_UNREACHABLE, "no InfiniBand adapter: listing %s: %s", SYS_INFINIBAND,
                  strerror(listing_error));
    }
    umad_free_ca_device_list(devices);
    ARRAY_FREE(survey.ports);
    buffer_free(&survey.passed_over);
    return best != NULL;
}
