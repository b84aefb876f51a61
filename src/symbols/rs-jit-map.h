/* Names for one process's generated code, from the files that runtimes write for perf: /tmp/perf-PID.map and
 * jit-PID.dump. Both grow while the program runs, and are read as they do. */
#pragma once

#include <glib.h>
#include <sys/types.h>

G_BEGIN_DECLS

typedef struct RsJitMap RsJitMap;

/* @seen_us is when the process was first seen, since 1970. */
RsJitMap *rs_jit_map_new (pid_t pid, gint64 seen_us);
RsJitMap *rs_jit_map_ref (RsJitMap *self);
void rs_jit_map_unref (RsJitMap *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsJitMap, rs_jit_map_unref)

/* A runtime announces its dump by mapping it. */
void rs_jit_map_set_dump (RsJitMap *self, const char *path);
/* Reads what the files have gained. */
void rs_jit_map_refresh (RsJitMap *self);

/* The name of the code at @address at @time_ns (CLOCK_MONOTONIC), or NULL. It lasts as long as the map. */
const char *rs_jit_map_find (RsJitMap *self, guint64 address, gint64 time_ns);

G_END_DECLS
