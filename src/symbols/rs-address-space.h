/* The executable mappings of one process image, and when each was there. Samples may be looked up late and
 * out of order, as long as the mappings up to their time are known. Times are on any one clock. */
#pragma once

#include <sys/types.h>

#include "symbols/rs-jit-map.h"
#include "symbols/rs-module.h"

G_BEGIN_DECLS

typedef struct RsAddressSpace RsAddressSpace;

/* Make a new one at each exec. @modules must outlive it. */
RsAddressSpace *rs_address_space_new (RsModuleCache *modules, pid_t pid);
void rs_address_space_free (RsAddressSpace *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsAddressSpace, rs_address_space_free)

typedef void (*RsModuleMappedFunc) (RsModule *module, guint64 bias, gpointer user_data);

/* Has @func called for each later mapping of a module. */
void rs_address_space_watch (RsAddressSpace *self, RsModuleMappedFunc func, gpointer user_data);

/* A line of /proc/PID/maps, a perf MMAP2 record, or a module of the loader. */
typedef struct
{
  guint64 start;
  guint64 end;
  guint64 file_offset; /* Of start. */
  guint64 inode;       /* 0 if unknown. */
  const char *path;    /* "[vdso]" is the vDSO. NULL, "" and other names of no file are anonymous code. */

  /* For a whole module as the loader lists it, in place of the offset. */
  gboolean has_bias;
  guint64 bias;
  RsSlice build_id; /* If not empty, only a file that has it will do. */
} RsMapping;

/* Replaces what lay there, from @time_ns on. The file is opened at once: by its path if that still has the
 * inode, else through /proc/PID, else as it was when another process mapped it. So call this early.
 * Anonymous code that is a copy of a module's own text stays that module's. */
void rs_address_space_map (RsAddressSpace *self, const RsMapping *mapping, gint64 time_ns);
void rs_address_space_unmap (RsAddressSpace *self, guint64 start, guint64 end, gint64 time_ns);
/* Maps what is new in @text, which has the form of /proc/PID/maps. */
void rs_address_space_parse_maps (RsAddressSpace *self, const char *text, gsize length, gint64 time_ns);
/* Drops the mappings that were replaced before @time_ns, so that memory stays flat. */
void rs_address_space_forget (RsAddressSpace *self, gint64 time_ns);

/* What lay at @address at @time_ns; failing that, the first thing that came to lie there later. FALSE if no
 * code is known there, and then @out_location holds the bare address. */
gboolean rs_address_space_locate (RsAddressSpace *self, guint64 address, gint64 time_ns,
                                  RsLocation *out_location);

/* The names of the process's generated code. */
RsJitMap *rs_address_space_get_jit_map (RsAddressSpace *self);
/* Whether HotSpot has been mapped. */
gboolean rs_address_space_is_jvm (const RsAddressSpace *self);
/* Adds the modules that are mapped, or that are remembered from earlier mappings, to the set @modules. */
void rs_address_space_list_modules (const RsAddressSpace *self, GHashTable *modules);

pid_t rs_address_space_get_pid (const RsAddressSpace *self);

G_END_DECLS
