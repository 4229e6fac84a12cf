/* Words for classes, methods, attributes and statuses. Programs print and compare them, so they are
 * spelt as libibumad spells them. */
#include <infiniband/umad_str.h>
#include <stdbool.h>

#include "wire/mad.h"

struct word {
    unsigned value;
    const char *text;
};

static const char *look_up(const struct word *words, unsigned value, const char *otherwise)
{
    for (; words->text; words++)
        if (words->value == value)
            return words->text;
    return otherwise;
}

#define UNKNOWN "<unknown>"

/* clang-format off */
static const struct word classes[] = {
    {0x01, "Subn"}, {0x81, "Subn"}, {0x03, "SubnAdm"}, {0x04, "Perf"}, {0x05, "BM"},
    {0x06, "DevMgt"}, {0x07, "ComMgt"}, {0x08, "SNMP"}, {0x10, "DevAdm"}, {0x11, "BootMgt"},
    {0x12, "BIS"}, {0x21, "CongestionManagment"}, {0},
};

static const struct word methods[] = {
    {0x01, "Get"}, {0x02, "Set"}, {0x03, "Send"}, {0x05, "Trap"}, {0x06, "Report"},
    {0x07, "TrapRepress"}, {0x81, "GetResp"}, {0x86, "ReportResp"}, {0},
};

static const struct word sa_methods[] = {
    {0x12, "GetTable"}, {0x13, "GetTraceTable"}, {0x14, "GetMulti"}, {0x15, "Delete"},
    {0x92, "GetTableResp"}, {0x94, "GetMultiResp"}, {0x95, "DeleteResp"}, {0},
};

static const struct word attributes[] = {
    {0x01, "Class Port Info"}, {0x02, "Notice"}, {0x03, "Inform Info"}, {0},
};

static const struct word smp_attributes[] = {
    {0x10, "NodeDescription"}, {0x11, "NodeInfo"}, {0x12, "SwitchInfo"}, {0x14, "GUIDInfo"},
    {0x15, "PortInfo"}, {0x16, "P_KeyTable"}, {0x17, "SLtoVLMappingTable"},
    {0x18, "VLArbitrationTable"}, {0x19, "LinearForwardingTable"}, {0x1a, "RandomForwardingTable"},
    {0x1b, "MulticastForwardingTable"}, {0x1c, "LinkSpeedWidthPairsTable"},
    {0x1d, "VendorSpecificMadsTable"}, {0x1e, "HierarchyInfo"}, {0x20, "SMInfo"},
    {0x30, "VendorDiag"}, {0x31, "LedInfo"}, {0x32, "CableInfo"}, {0x33, "PortInfoExtended"}, {0},
};

static const struct word sa_attributes[] = {
    {0x11, "NodeRecord"}, {0x12, "PortInfoRecord"}, {0x13, "SLtoVLMappingTableRecord"},
    {0x14, "SwitchInfoRecord"}, {0x15, "LinearForwardingTableRecord"},
    {0x16, "RandomForwardingTableRecord"}, {0x17, "MulticastForwardingTableRecord"},
    {0x18, "SMInfoRecord"}, {0x19, "LinkSpeedWidthPairsTableRecord"}, {0x20, "LinkRecord"},
    {0x30, "GuidInfoRecord"}, {0x31, "ServiceRecord"}, {0x33, "P_KeyTableRecord"},
    {0x35, "PathRecord"}, {0x36, "VLArbitrationTableRecord"}, {0x38, "MCMemberRecord"},
    {0x39, "TraceRecord"}, {0x3a, "MultiPathRecord"}, {0x3b, "ServiceAssociationRecord"},
    {0x3c, "HierarchyInfoRecord"}, {0x3d, "CableInfoRecord"}, {0x3e, "PortInfoExtendedRecord"},
    {0xf3, "InformInfoRecord"}, {0},
};

static const struct word cm_attributes[] = {
    {0x10, "ConnectRequest"}, {0x11, "MsgRcptAck"}, {0x12, "ConnectReject"}, {0x13, "ConnectReply"},
    {0x14, "ReadyToUse"}, {0x15, "DisconnectRequest"}, {0x16, "DisconnectReply"},
    {0x17, "ServiceIDResReq"}, {0x18, "ServiceIDResReqResp"}, {0x19, "LoadAlternatePath"},
    {0x1a, "AlternatePathResponse"}, {0x1b, "SuggestAlternatePath"}, {0x1c, "SuggestPathResponse"},
    {0},
};

static const struct word statuses[] = {
    {STATUS_BAD_VERSION, "Bad Version"}, {STATUS_BAD_METHOD, "Method not supported"},
    {STATUS_BAD_ATTRIBUTE, "Method/Attribute combo not supported"},
    {STATUS_BAD_VALUE, "Invalid attribute/modifier field"}, {0},
};

static const struct word sa_statuses[] = {
    {0, "Success"}, {1, "No Resources"}, {2, "Request Invalid"}, {3, "No Records"},
    {4, "Too Many Records"}, {5, "Invalid GID"}, {6, "Insufficient Components"},
    {7, "Request Denied"}, {8, "Priority Suggested"}, {0},
};
/* clang-format on */

const char *umad_class_str(uint8_t mgmt_class)
{
    if (mgmt_class < CLASS_VENDOR_FIRST || mgmt_class > CLASS_OUI_LAST)
        return look_up(classes, mgmt_class, UNKNOWN);
    bool is_vendor = mgmt_class <= CLASS_VENDOR_LAST || mgmt_class >= CLASS_OUI_FIRST;
    return look_up(classes, mgmt_class, is_vendor ? "Vendor" : "Application");
}

const char *umad_method_str(uint8_t mgmt_class, uint8_t method)
{
    const char *common = look_up(methods, method, UNKNOWN);
    return mgmt_class == CLASS_SA ? look_up(sa_methods, method, common) : common;
}

const char *umad_attribute_str(uint8_t mgmt_class, __be16 attr_id)
{
    const struct word *own = class_is_smp(mgmt_class) ? smp_attributes
                             : mgmt_class == CLASS_SA ? sa_attributes
                             : mgmt_class == CLASS_CM ? cm_attributes
                                                      : attributes;
    return look_up(own, be16toh(attr_id), look_up(attributes, be16toh(attr_id), UNKNOWN));
}

const char *umad_common_mad_status_str(__be16 status)
{
    unsigned bits = be16toh(status);
    if (bits & STATUS_BUSY)
        return "Busy";
    if (bits & STATUS_REDIRECT)
        return "Redirection required";
    return look_up(statuses, bits & STATUS_BAD_VALUE, "Success");
}

const char *umad_sa_mad_status_str(__be16 status)
{
    return look_up(sa_statuses, be16toh(status) >> 8U, "Undefined Error");
}
