/* Each kind of finding: its name, how bad it is, and what to do about it. */
#include "health/findings.h"

static const struct finding_type types[FINDING_KIND_COUNT] = {
    [FINDING_NO_LINK] = {"no_link", SEVERITY_ERROR, "the local port has no link",
                         "check its cable, or choose another port with -C and -P"},
    [FINDING_NO_MASTER] = {"no_master", SEVERITY_ERROR, "no master subnet manager",
                           "start a manager, such as `ibweave sm`: without one no port comes up "
                           "and no path resolves"},
    [FINDING_TWO_MASTERS] =
        {"two_masters", SEVERITY_ERROR, "more than one master subnet manager",
         "stop all but one, or give them the same SM_Key so that they can agree"},
    [FINDING_DUPLICATE_GUID] = {"duplicate_guid", SEVERITY_ERROR, "duplicate GUIDs",
                                "unplug one of the two, and burn a GUID of its own into it"},
    [FINDING_DUPLICATE_LID] = {"duplicate_lid", SEVERITY_ERROR, "duplicate LIDs",
                               "have the manager sweep; if they stay, look for a second manager"},
    [FINDING_CREDIT_LOOP] =
        {"credit_loop", SEVERITY_ERROR, "credit loop: the routes can deadlock",
         "route with a loop-free engine; `ibweave sm --dry-run` shows what that would change"},
    [FINDING_SWITCH_GONE] = {"switch_gone", SEVERITY_ERROR, "switches that have gone",
                             "check the switch's power, and the links that lead to it"},
    [FINDING_LINK_DOWN] = {"link_down", SEVERITY_ERROR, "links between switches that are down",
                           "reseat or replace the cable, unless a port was disabled on purpose"},
    [FINDING_HOST_DOWN] = {"host_down", SEVERITY_WARNING, "links to hosts that are down",
                           "check that the host is running, and then its cable"},
    [FINDING_SILENT_NODE] =
        {"silent_node", SEVERITY_ERROR, "nodes that do not answer",
         "check the node's driver, firmware and M_Key; whatever lies behind it was not checked"},
    [FINDING_NOT_ACTIVE] = {"not_active", SEVERITY_ERROR, "links that are not Active",
                            "have the manager sweep, and read in its log why it leaves them"},
    [FINDING_LOST_ROUTE] =
        {"lost_route", SEVERITY_ERROR, "lost routes",
         "have the manager sweep; `ibweave trace FROM TO` shows a path up to its break"},
    [FINDING_BROKEN_MULTICAST] =
        {"broken_multicast", SEVERITY_ERROR, "broken multicast trees",
         "have the manager sweep; `ibweave trace FROM MLID` shows the tree"},
    [FINDING_MTU_MISMATCH] = {"mtu_mismatch", SEVERITY_ERROR,
                              "links whose ends disagree on the MTU",
                              "reset the link, so that the manager sets both ends again"},
    [FINDING_VL_MISMATCH] = {"vl_mismatch", SEVERITY_ERROR,
                             "links whose ends disagree on the virtual lanes",
                             "reset the link, so that the manager sets both ends again"},
    [FINDING_PKEY_MISMATCH] = {"pkey_mismatch", SEVERITY_ERROR, "P_Key tables that do not fit",
                               "check the manager's partition file, and have it reload"},
    [FINDING_WRONG_MASTER] =
        {"wrong_master", SEVERITY_ERROR, "ports that look for the manager elsewhere",
         "have the master sweep: until then these ports cannot resolve paths or join groups"},
    [FINDING_MISSING_DEVICE] = {"missing_device", SEVERITY_ERROR,
                                "expected devices that are missing",
                                "check the device's power, and its name"},
    [FINDING_MISSING_CABLE] = {"missing_cable", SEVERITY_ERROR, "expected cables that are missing",
                               "plug the cable in, or replace it"},
    [FINDING_SWAPPED_CABLES] = {"swapped_cables", SEVERITY_ERROR, "swapped cables",
                                "swap them back"},
    [FINDING_MOVED_CABLE] = {"moved_cable", SEVERITY_ERROR, "cables in the wrong port",
                             "move the cable"},
    [FINDING_FLAPPING_LINK] = {"flapping_link", SEVERITY_WARNING,
                               "links that go down and come back",
                               "reseat or replace the cable, unless the host was rebooted"},
    [FINDING_RISING_ERRORS] = {"rising_errors", SEVERITY_WARNING, "error counters that are rising",
                               "reseat the cable, clean its connectors, then replace it"},
    [FINDING_SLOW_LINK] =
        {"slow_link", SEVERITY_WARNING, "links below what both ends support",
         "reseat the cable and reset the port; if it stays slow, use a cable rated for the speed"},
    [FINDING_UNTRAINED_LINK] = {"untrained_link", SEVERITY_WARNING, "links that fail to train",
                                "reseat or replace the cable"},
    [FINDING_FEW_UPLINKS] = {"few_uplinks", SEVERITY_WARNING,
                             "leaves with fewer uplinks than their peers",
                             "look for a dead or unplugged cable there"},
    [FINDING_STUCK_COUNTER] =
        {"stuck_counter", SEVERITY_WARNING, "error counters stuck at their limit",
         "they hide new errors: `ibweave counters PORT --reset errors`, and check again"},
    [FINDING_HIGH_ERRORS] =
        {"high_errors", SEVERITY_WARNING, "error counters that are high",
         "they may be old: `ibweave counters PORT --reset errors`, and check again under load"},
    [FINDING_CONGESTED_LINK] =
        {"congested_link", SEVERITY_WARNING, "congested links",
         "follow the waiting downstream, to a slow link or a host that many send to"},
    [FINDING_EXTRA_CABLE] = {"extra_cable", SEVERITY_WARNING, "cables that are not expected",
                             "unplug it, or add it to the plan"},
    [FINDING_REPLACED_DEVICE] = {"replaced_device", SEVERITY_WARNING, "replaced devices",
                                 "if that was meant, save the topology again"},
    [FINDING_SILENT_MANAGER] = {"silent_manager", SEVERITY_WARNING,
                                "subnet managers that do not answer",
                                "restart the manager there, if it stays so"},
    [FINDING_UNCHECKED] = {"unchecked", SEVERITY_WARNING, "what could not be checked",
                           "mend the findings above, and check again"},
    [FINDING_LOOPED_CABLE] =
        {"looped_cable", SEVERITY_NOTE, "cables looped into their own switch",
         "none needed if it is there for a test; else move one end to where it belongs"},
    [FINDING_SWITCH_ROUTE] =
        {"switch_route", SEVERITY_NOTE, "switches that cannot reach each other",
         "none needed, unless a manager or SHARP runs on them: hosts are not affected"},
    [FINDING_SWITCH_LOOP] =
        {"switch_loop", SEVERITY_NOTE, "credit loop through the switches' own traffic",
         "none needed, unless switches send each other much: hosts' traffic alone has no loop"},
    [FINDING_SAMPLED_PATHS] = {"sampled_paths", SEVERITY_NOTE,
                               "lanes were checked on a sample of the paths",
                               "--paths N has the SA asked about more"},
    [FINDING_LIMITED_LINKS] =
        {"limited_links", SEVERITY_NOTE, "links held back throughout the fabric",
         "none needed if that is meant; else see the manager's forced link speed and width"},
};

const struct finding_type *finding_type(enum finding_kind kind)
{
    return &types[kind];
}

const char *severity_word(enum severity severity)
{
    static const char *const words[] = {"error", "warning", "note"};
    return words[severity];
}
