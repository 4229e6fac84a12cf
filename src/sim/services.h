/* The agents that a device has on QP1. */
#pragma once

#include "sim/request.h"
#include "wire/general.h"

enum { SERVICE_DATA_OFFSET = 64, SERVICE_DATA_SIZE = MAD_SIZE - SERVICE_DATA_OFFSET };

enum verdict services_handle(struct sim *sim, struct packet *packet);

/* Answers with a ClassPortInfo that redirects nothing, and returns it. */
struct class_port_info *service_class_port_info(const struct device_request *request,
                                                unsigned class_version, unsigned mask,
                                                uint32_t mask2);

unsigned pma_answer(struct device_request *request, unsigned attribute);
unsigned pma_samples_control(struct device_request *request);
unsigned pma_samples_result(struct device_request *request);
void pma_forget_sample(struct sim *sim, struct device_port *port);

unsigned storage_answer(struct device_request *request, unsigned attribute);
