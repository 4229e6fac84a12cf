/* Every layout. Costly to compile: other files include only the class that they use. */
#pragma once

#include "wire/congestion.h"
#include "wire/device.h"
#include "wire/omni_path.h"
#include "wire/perf.h"
#include "wire/sa.h"
