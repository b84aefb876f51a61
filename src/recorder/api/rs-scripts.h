/* The library's side of ringside-runtime.h. */
#pragma once

#include "recorder/protocol/rs-call-plan.h"

void rs_scripts_set_patterns (const char from[RS_MAX_PLAN_PATTERNS]);
