/* The kernel's totals for the calling thread and its process. Safe in a signal handler. */
#pragma once

#include "recorder/protocol/rs-protocol.h"

/* As the process gets a slot. */
void rs_own_usage_start (bool forked);
/* Fills in what belongs to a record of its type. */
void rs_own_usage_read (RsEndRecord *record);
