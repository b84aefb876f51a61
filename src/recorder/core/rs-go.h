#pragma once

#include <stdbool.h>

/* Whether @code lies in a module that Go built. Takes no lock, so it is safe in a signal handler. */
bool rs_is_go_code (const void *code);
