/* The program's end of requests to the collector, and the errors of the control functions. */
#pragma once

#include "recorder/protocol/rs-request.h"

/* Keeps the message for ringside_get_error (), and returns false. */
__attribute__ ((format (printf, 1, 2))) bool rs_fail (const char *format, ...);

/* The answer replaces @request. */
bool rs_ask (RsRequest *request);

/* For several requests with none of another thread between. Call rs_ask_end () only after true. */
bool rs_ask_begin (void);
bool rs_ask_next (RsRequest *request);
void rs_ask_end (void);

/* Starts a collector for this process and joins its session. */
bool rs_start_own_collector (void);
