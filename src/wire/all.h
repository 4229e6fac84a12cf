/* Every layout. Costly to compile: other files include only the class that they use. */
#pragma once

#include "wire/carriers.h"
#include "wire/cm.h"
#include "wire/congestion.h"
#include "wire/device.h"
#include "wire/modifiers.h"
#include "wire/omni_path.h"
#include "wire/packet.h"
#include "wire/perf.h"
#include "wire/sa.h"
#include "wire/sync.h"
