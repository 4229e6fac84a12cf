#include "wire/subnet.h"

void port_info_prepare_set(struct port_info *info)
{
    port_info_set_port_state(info, PORT_KEEP);
    port_info_set_port_physical_state(info, PHYS_KEEP);
    port_info_set_link_down_default_state(info, PHYS_KEEP);
    port_info_set_link_width_enabled(info, 0);
    port_info_set_link_speed_enabled(info, 0);
    port_info_set_link_speed_ext_enabled(info, 0);
    port_info_set_link_speed_ext_enabled2(info, 0);
    port_info_set_client_reregister(info, 0);
}

void switch_info_prepare_set(struct switch_info *info)
{
    /* Writing 1 clears the flag, which would swallow an event. */
    switch_info_set_port_state_change(info, 0);
}
