/* The two ways in which CPython tells of calls. Each follows all threads from when it is started. */
#pragma once

#include "recorder/python/rs-python-api.h"

/* From 3.12 on. @monitoring is sys.monitoring. */
bool rs_python_start_monitoring (PyObject *monitoring);
/* Before that: the hook of sys.setprofile. */
void rs_python_start_profile_hook (void);
