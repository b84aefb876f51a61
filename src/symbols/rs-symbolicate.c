#include "symbols/rs-symbolicate.h"

#include <glib/gi18n.h>

#include "symbols/rs-build-id.h"
#include "symbols/rs-debug-file.h"
#include "symbols/rs-deferred-inlines.h"
#include "symbols/rs-download.h"
#include "symbols/rs-dwarf.h"
#include "symbols/rs-symbolizer.h"

/* The frames that come above one of the profile's, which turned out to be inlined into them. */
typedef struct
{
  guint32 first; /* In Job.outer_frames. */
  guint32 count;
} Expansion;

typedef struct
{
  const RsProfile *profile;
  const char *const *folders;
  RsDownloader *downloader;
  RsModuleCache *cache;
  RsBuilder *builder;
  RsSymbolizer *symbolizer;
  GCancellable *cancellable;
  Expansion *expansions;
  GArray *outer_frames;
  gboolean changed;
} Job;

static gboolean
needs_name (const RsProfile *profile, RsFrameIndex frame)
{
  RsFuncIndex func = profile->frames.func[frame];

  return (profile->funcs.flags[func] & RS_FUNC_UNNAMED) && profile->funcs.lib[func] != RS_NONE
         && profile->frames.address[frame] != RS_NO_ADDRESS && profile->frames.inline_depth[frame] == 0;
}

gboolean
rs_profile_needs_symbols (const RsProfile *profile)
{
  for (RsFrameIndex frame = 0; frame < profile->frames.rows.length; frame++)
    if (needs_name (profile, frame))
      return TRUE;
  return FALSE;
}

/* ---- Finding the files ---- */

typedef struct
{
  const char *name;
  const char *path;
  const char *breakpad_id;
  char *build_id;
} Wanted;

/* Takes @path. Older profiles have only Breakpad's id, which is a part of the build id. */
static RsElf *
open_if_wanted (char *path, const Wanted *wanted)
{
  G_GNUC_UNUSED g_autofree char *owned_path = path;
  g_autoptr (RsElf) elf = rs_elf_open (path);
  g_autofree char *breakpad_id = NULL;

  if (elf == NULL || elf->build_id[0] == '\0')
    return NULL;
  breakpad_id = rs_build_id_to_breakpad (elf->build_id);
  if (wanted->build_id[0] != '\0' ? g_str_equal (elf->build_id, wanted->build_id)
                                  : g_ascii_strcasecmp (breakpad_id, wanted->breakpad_id) == 0)
    return g_steal_pointer (&elf);
  return NULL;
}

static RsElf *
find_file (const Wanted *wanted, const char *const *folders)
{
  RsElf *elf = open_if_wanted (g_strdup (wanted->path), wanted);

  for (const char *const *folder = folders; elf == NULL && folder != NULL && *folder != NULL; folder++)
    {
      elf = open_if_wanted (g_build_filename (*folder, wanted->name, NULL), wanted);
      if (elf == NULL)
        elf = open_if_wanted (g_strdup_printf ("%s/%s.debug", *folder, wanted->name), wanted);
    }
  return elf != NULL ? elf : rs_find_file_by_build_id (wanted->build_id, wanted->name, folders);
}

/* Its build id is to be freed. */
static Wanted
describe_lib (const RsProfile *profile, RsLibIndex lib)
{
  return (Wanted){ basename (rs_profile_get_string (profile, profile->libs.name[lib])),
                   rs_profile_get_string (profile, profile->libs.path[lib]),
                   rs_profile_get_string (profile, profile->libs.breakpad_id[lib]),
                   g_ascii_strdown (rs_profile_get_string (profile, profile->libs.code_id[lib]), -1) };
}

RsElf *
rs_profile_find_lib_file (const RsProfile *profile, RsLibIndex lib, const char *const *folders)
{
  Wanted wanted = describe_lib (profile, lib);
  RsElf *elf = find_file (&wanted, folders);

  g_free (wanted.build_id);
  return elf;
}

static RsElf *
download (Job *job, const char *build_id, const char *name)
{
  g_autoptr (GError) error = NULL;
  char *path;

  if (!rs_is_build_id (build_id))
    return NULL;
  path = rs_downloader_fetch (job->downloader, build_id, &error);
  if (path != NULL)
    return open_if_wanted (path, &(Wanted){ .build_id = (char *) build_id });
  if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
    {
      rs_builder_add_warning (job->builder, N_ ("Could not download the symbols of %s: %s"), name,
                              error->message);
      job->changed = TRUE;
    }
  return NULL;
}

/* Downloads go to a cache that every search for debug files includes. */
static RsElf *
download_missing (Job *job, RsElf *elf, const Wanted *wanted)
{
  g_autoptr (RsElf) debug = elf != NULL ? rs_find_debug_file (elf, job->folders) : NULL;
  g_autoptr (RsElf) shared = NULL;
  g_autofree char *shared_id = NULL;

  if (rs_elf_find_section (elf, ".debug_info") != NULL || rs_elf_find_section (debug, ".debug_info") != NULL)
    return elf;
  g_clear_pointer (&debug, rs_elf_free);
  debug = download (job, elf != NULL ? elf->build_id : wanted->build_id, wanted->name);
  if (debug == NULL)
    return elf;
  shared_id = rs_get_shared_debug_link (debug, NULL);
  shared = download (job, shared_id, wanted->name);
  return elf != NULL ? elf : g_steal_pointer (&debug);
}

static RsModule *
open_module (Job *job, RsLibIndex lib)
{
  Wanted wanted = describe_lib (job->profile, lib);
  RsElf *elf = find_file (&wanted, job->folders);

  if (job->downloader != NULL)
    elf = download_missing (job, elf, &wanted);
  g_free (wanted.build_id);
  return rs_module_cache_adopt (job->cache, elf);
}

/* ---- Rewriting the profile ---- */

static gboolean
is_better (const Job *job, RsFuncIndex found, RsFuncIndex old)
{
  const RsFuncTable *funcs = &rs_builder_peek (job->builder)->funcs;

  /* Even without a name, the unwind table's bounds join the addresses of one function. */
  return !(funcs->flags[found] & RS_FUNC_UNNAMED)
         || (funcs->name[found] != funcs->name[old]
             && strstr (rs_profile_get_func_name (job->profile, old), "+0x") == NULL);
}

/* The frame's row becomes the innermost frame, so that it stays the leaf of its stacks. */
static void
name_frame (Job *job, RsFrameIndex index, const GArray *found)
{
  RsFrame frame = rs_profile_get_frame (job->profile, index);
  RsFrameTable *table = &rs_builder_peek (job->builder)->frames;

  if (!is_better (job, g_array_index (found, RsFrame, found->len - 1).func, frame.func))
    return;

  job->expansions[index] = (Expansion){ job->outer_frames->len, found->len - 1 };
  for (guint depth = 0; depth < found->len; depth++)
    {
      const RsFrame *source = &g_array_index (found, RsFrame, depth);

      frame.func = source->func;
      frame.line = source->line;
      frame.column = source->column;
      frame.inline_depth = depth;
      if (depth + 1 < found->len)
        g_array_append_vals (job->outer_frames,
                             &(RsFrameIndex){ rs_builder_add_frame (job->builder, &frame) }, 1);
    }
  table->func[index] = frame.func;
  table->line[index] = frame.line;
  table->column[index] = frame.column;
  table->inline_depth[index] = frame.inline_depth;
  job->changed = TRUE;
}

/* Each of @frames starts at the library's index, and has a frame as its value. */
static void
name_library (Job *job, const RsCodeExtent *frames, gsize n_frames)
{
  RsModule *module = open_module (job, frames->start);
  g_autofree guint64 *addresses = g_new (guint64, n_frames);

  if (module == NULL)
    return;
  rs_symbolizer_set_lib (job->symbolizer, module, frames->start);
  if (job->profile->funcs.flags[job->profile->frames.func[frames->value]] & RS_FUNC_INTERPRETER)
    rs_module_mark_interpreter (module);
  for (gsize i = 0; i < n_frames; i++)
    addresses[i] = job->profile->frames.address[frames[i].value] + rs_module_get_elf (module)->base;
  if (rs_module_get_dwarf (module) != NULL)
    rs_dwarf_prefetch (rs_module_get_dwarf (module), addresses, n_frames, job->cancellable);
  for (gsize i = 0; i < n_frames && !g_cancellable_is_cancelled (job->cancellable); i++)
    name_frame (job, frames[i].value, rs_symbolizer_describe (job->symbolizer, module, addresses[i]));
}

static void
name_frames (Job *job)
{
  const RsProfile *profile = job->profile;
  RsCodeExtents frames = { 0 };

  for (RsFrameIndex frame = 0; frame < profile->frames.rows.length; frame++)
    if (needs_name (profile, frame))
      rs_extents_add (&frames, profile->funcs.lib[profile->frames.func[frame]], 0, frame);
  rs_extents_sort (&frames);
  for (gsize first = 0, end; first < frames.length && !g_cancellable_is_cancelled (job->cancellable);
       first = end)
    {
      end = rs_extents_find_before (&frames, frames.items[first].start) + 1 - frames.items;
      name_library (job, &frames.items[first], end - first);
    }
  rs_extents_clear (&frames);
}

static void
expand_stacks (Job *job)
{
  const RsStackTable *old = &job->profile->stacks;
  RsProfile *profile = rs_builder_peek (job->builder);
  g_autofree RsStackIndex *new_index = g_new (RsStackIndex, old->rows.length);

  rs_table_clear (&profile->stacks.rows, &rs_stack_layout);
  for (RsStackIndex stack = 0; stack < old->rows.length; stack++)
    {
      RsStackIndex prefix = old->prefix[stack] != RS_NONE ? new_index[old->prefix[stack]] : RS_NONE;
      Expansion expansion = job->expansions[old->frame[stack]];

      for (guint32 i = 0; i < expansion.count; i++)
        prefix = rs_builder_add_stack (job->builder, prefix,
                                       g_array_index (job->outer_frames, RsFrameIndex, expansion.first + i));
      new_index[stack] = rs_builder_add_stack (job->builder, prefix, old->frame[stack]);
    }
  rs_renumber_event_stacks (profile, new_index);
}

RsProfile *
rs_profile_symbolicate (const RsProfile *profile, const RsSymbolOptions *options, GCancellable *cancellable,
                        GError **error)
{
  g_autoptr (RsDownloader) downloader = NULL;
  g_autoptr (RsModuleCache) cache = rs_module_cache_new ();
  g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (profile);
  g_autoptr (RsSymbolizer) symbolizer = rs_symbolizer_new (builder);
  g_autoptr (GArray) outer_frames = g_array_new (FALSE, FALSE, sizeof (RsFrameIndex));
  g_autofree Expansion *expansions = g_new0 (Expansion, profile->frames.rows.length);
  Job job = { .profile = profile,
              .folders = options != NULL ? options->folders : NULL,
              .cache = cache,
              .builder = builder,
              .symbolizer = symbolizer,
              .cancellable = cancellable,
              .expansions = expansions,
              .outer_frames = outer_frames };

  if (options != NULL && options->download)
    {
      job.downloader = downloader = rs_downloader_new (cancellable, error);
      if (downloader == NULL)
        return NULL;
    }
  rs_module_cache_set_folders (cache, job.folders);
  rs_table_unshare (&rs_builder_peek (builder)->frames.rows, &rs_frame_layout);
  name_frames (&job);

  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return NULL;
  if (!job.changed)
    return rs_profile_ref (profile);
  if (outer_frames->len > 0)
    expand_stacks (&job);
  return rs_builder_finish (builder, error);
}
