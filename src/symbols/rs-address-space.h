/* The executable mappings of one process image, and when each was there. Samples may be looked up late and
 * out of order, as long as the mappings up to their time are known. Times are on any one clock. */
#pragma once

#include <sys/types.h>

#include "symbols/rs-module.h"

G_BEGIN_DECLS

typedef struct RsAddressSpace RsAddressSpace;

/* Make a new one at each exec. @modules must outlive it. */
RsAddressSpace *rs_address_space_new (RsModuleCache *modules, pid_t pid);
/* For a child that @self forked. */
RsAddressSpace *rs_address_space_fork (const RsAddressSpace *self, pid_t child);
void rs_address_space_free (RsAddressSpace *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsAddressSpace, rs_address_space_free)

/* A line of /proc/PID/maps, a perf MMAP2 record, or an executable PT_LOAD segment. */
typedef struct
{
  guint64 start;
  guint64 end;
  guint64 file_offset; /* Of start. */
  guint64 inode;       /* 0 if unknown. */
  const char *path;    /* "[vdso]" is the vDSO. NULL, "" and other names of no file are anonymous code. */
} RsMapping;

/* Replaces what lay there, from @time_ns on. The file is opened at once: by its path if that still has the
 * inode, else through /proc/PID, else as it was when another process mapped it. So call this early. */
void rs_address_space_map (RsAddressSpace *self, const RsMapping *mapping, gint64 time_ns);
/* Maps what is new in @text, which has the form of /proc/PID/maps. */
void rs_address_space_parse_maps (RsAddressSpace *self, const char *text, gsize length, gint64 time_ns);
/* The same from the living process. FALSE if it cannot be read. */
gboolean rs_address_space_read_maps (RsAddressSpace *self, gint64 time_ns);
/* Drops the mappings that were replaced before @time_ns, so that memory stays flat. */
void rs_address_space_forget (RsAddressSpace *self, gint64 time_ns);

/* What lay at @address at @time_ns; failing that, the first thing that came to lie there. FALSE if no code
 * is known there, and then @out_location holds the bare address. */
gboolean rs_address_space_locate (RsAddressSpace *self, guint64 address, gint64 time_ns,
                                  RsLocation *out_location);

G_END_DECLS
