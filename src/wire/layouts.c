/* Holds the table of every layout. */
#define WIRE_DEFINE_TABLES

#include "wire/all.h"
