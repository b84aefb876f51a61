/* The tasks that stand for the starts of threads and processes. */
#pragma once

#include "recorder/include/ringside.h"

/* No task unless the session wants automatic markers. */
RingsideTask rs_tasks_dispatch_start (RingsideName name, const void *code);
