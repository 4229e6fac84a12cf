/* Holds the table of every layout. */
#define WIRE_DEFINE_TABLES

#include "wire/mad.h"
#include "wire/notice.h"
#include "wire/subnet.h"
