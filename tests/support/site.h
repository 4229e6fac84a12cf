/* A small fabric that a manager serves, with clients on three of its other hosts. */
#pragma once

#include "sm/control.h"
#include "support/host.h"

/* The manager is on node00000. `near` shares its leaf, and the other two are in other pods. */
struct site {
    struct rig rig;
    struct rig_manager *manager;
    struct host near, far, other;
};

/* Powers on, with no manager yet. */
void site_open(struct site *site);
void site_start(struct site *site, struct manager_options options);
void site_close(struct site *site);

/* For cmocka: a site that is not yet managed, and one that is up with the default policy. */
int site_cold(void **state);
int site_up(void **state);
int site_end(void **state);
#define COLD_SITE_TEST(test) cmocka_unit_test_setup_teardown(test, site_cold, site_end)
#define SITE_TEST(test) cmocka_unit_test_setup_teardown(test, site_up, site_end)

/* Writes a partition file that gives `near` and `far` the P_Key 0x10, and `other` 0x20. Everyone is
 * a limited member of the default partition. */
struct path site_tenants_file(const struct site *site);

/* Carries out a `ctl` order. Its text report replaces `report`, which may be NULL. */
bool rig_control(struct rig *rig, struct rig_manager *manager, struct control control,
                 struct buffer *report, struct error *error);
