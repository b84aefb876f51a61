/* Gives names to an imported profile that holds only addresses, as Firefox's and samply's do. */
#pragma once

#include "model/profile/rs-profile.h"
#include "symbols/rs-elf.h"

G_BEGIN_DECLS

typedef struct
{
  /* More places to look, ending in NULL; or NULL. A folder may hold files by their name, in a .build-id
   * tree or in debuginfod's layout. */
  const char *const *folders;
  /* Ask the debuginfod servers in DEBUGINFOD_URLS for what is not here; it is an error if there are none. Set
   * it only if the user asked: without it nothing touches the network, whatever the environment says. */
  gboolean download;
} RsSymbolOptions;

/* Whether any frame has an address in a library and no name. Quick enough for the main thread. */
gboolean rs_profile_needs_symbols (const RsProfile *profile);

/* The file on this machine that has the build id of @lib, or NULL. It may be only a debug file. @folders are
 * as in the options. */
RsElf *rs_profile_find_lib_file (const RsProfile *profile, RsLibIndex lib, const char *const *folders);

/* A profile with names, inlined calls and source lines from the files whose build id matches; @profile itself
 * if there are none. Threads, samples and markers keep their indexes; functions, frames and stacks may not.
 * @options may be NULL. It blocks, and any thread may call it. */
RsProfile *rs_profile_symbolicate (const RsProfile *profile, const RsSymbolOptions *options,
                                   GCancellable *cancellable, GError **error);

G_END_DECLS
