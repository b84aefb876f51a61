#pragma once

#include <stdbool.h>

/* Puts back the limit on address space that the program asked for. True if there is that to undo. */
bool rs_limits_before_exec (void);
/* Makes room for the session again, unless a hard limit now forbids it. */
void rs_limits_after_failed_exec (void);
