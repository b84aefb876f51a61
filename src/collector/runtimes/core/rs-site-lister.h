/* Turns a copy of sites (rs-site-copy.h) into script frames, each at the native frame that runs it.
 *
 * A call of the interpreter's loop runs a group of frames: the outermost, its entry, and those that script
 * code called directly from there. So the entries and the calls of the loop are counted off. */
#pragma once

#include "collector/runtimes/core/rs-runtime.h"
#include "recorder/protocol/rs-site-copy.h"

G_BEGIN_DECLS

/* What a native frame does. */
typedef enum
{
  RS_ROLE_LOOP = 1 << 0,
  RS_ROLE_COMPILED = 1 << 1, /* It is code that was generated for the script. */
  RS_ROLE_GC = 1 << 2,
  RS_ROLE_JIT = 1 << 3,
} RsNativeRole;

/* Its texts are any bytes, and may change while they are read. */
typedef struct
{
  RsSiteKind kind;
  RsSlice name, scope;
  guint64 symbol;
  gboolean is_static;
} RsSiteName;

typedef struct
{
  const char *program; /* How the name of its executable begins. */
  const char *unreadable_label;
  /* If not NULL, the outermost frame is shown only where this says that the thread runs it. */
  gboolean (*runs_outermost) (RsRuntime *runtime, const RsWalk *walk);
  RsNativeRole (*get_role) (RsRuntime *runtime, const RsWalk *walk, guint index);
  /* Appends to @text. A site that gets no name is left out. */
  void (*write_name) (RsRuntime *runtime, const RsWalk *walk, const RsSiteName *site, GString *text);
  /* If not NULL, it may rewrite the path of a file. */
  void (*complete_path) (RsRuntime *runtime, const RsWalk *walk, GString *path);
} RsSiteLanguageClass;

typedef struct RsSiteLister RsSiteLister;

RsSiteLister *rs_site_lister_new (RsRuntime *runtime, const RsSiteLanguageClass *language);
void rs_site_lister_free (RsSiteLister *self);

/* For list_frames (). */
void rs_site_lister_list (RsSiteLister *self, const RsWalk *walk, RsSlice copy, RsBuilder *builder,
                          GArray *frames);

/* Up to the first NUL, if there is one. */
void rs_string_append_slice (GString *text, RsSlice slice);

/* All that there is of @module's thread-local variables. */
RsThreadLocal rs_module_get_thread_locals (RsModule *module);

G_END_DECLS
