/* Reads a few objects of a running CPython. They may change meanwhile, so what is read may be missing, and
 * every loop has a bound. */
#pragma once

#include <sys/types.h>

#include "collector/runtimes/core/rs-runtime.h"
#include "collector/runtimes/cpython/rs-cpython-layout.h"

G_BEGIN_DECLS

typedef struct
{
  const RsCpythonLayout *layout;
  pid_t tid; /* Nothing can be read once this thread has ended. */
} RsCpythonMemory;

/* 0 if it cannot be read, like the next. */
guint64 rs_cpython_read_word (const RsCpythonMemory *self, guint64 address);
guint64 rs_cpython_find_main_interpreter (const RsCpythonMemory *self, guint64 runtime_address);
/* The str in the attribute @name of the first argument of the frame at @frame_address, or NULL. */
char *rs_cpython_dup_text_of_self (const RsCpythonMemory *self, guint64 frame_address, const char *name);
/* The GIL of whichever interpreter has one at @address. */
RsRuntimeLock rs_cpython_find_gil (const RsCpythonMemory *self, guint64 runtime_address, guint64 address);

G_END_DECLS
