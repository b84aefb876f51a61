#include "collector/runtimes/core/rs-site-lister.h"

#include "collector/output/rs-script-tiers.h"
#include "model/profile/rs-placeholders.h"

typedef struct
{
  gboolean is_read;
  RsSiteKind kind;
  guint64 routine;
  RsFuncIndex func; /* RS_NONE for one that is not shown. */
  guint32 line;
  RingsideTier tier;
  RsFrameIndex frame; /* In that tier, or RS_NONE. Recursion meets it again. */
} Site;

typedef struct
{
  guint site;
  gboolean is_entry;
} Frame;

struct RsSiteLister
{
  RsRuntime *runtime;
  const RsSiteLanguageClass *language;
  GString *text;
  GArray *sites;
  GArray *frames;    /* Innermost first, like the next two. */
  GByteArray *roles; /* Of the walk's frames. */
  GArray *loops;     /* Their indexes. */

  /* While a copy is being listed. */
  const RsWalk *walk;
  RsBuilder *builder;
  gboolean is_cut;
};

RsSiteLister *
rs_site_lister_new (RsRuntime *runtime, const RsSiteLanguageClass *language)
{
  RsSiteLister *self = g_new0 (RsSiteLister, 1);

  self->runtime = runtime;
  self->language = language;
  self->text = g_string_new (NULL);
  self->sites = g_array_new (FALSE, TRUE, sizeof (Site));
  self->frames = g_array_new (FALSE, FALSE, sizeof (Frame));
  self->roles = g_byte_array_new ();
  self->loops = g_array_new (FALSE, FALSE, sizeof (guint));
  return self;
}

void
rs_site_lister_free (RsSiteLister *self)
{
  g_string_free (self->text, TRUE);
  g_array_unref (self->sites);
  g_array_unref (self->frames);
  g_byte_array_unref (self->roles);
  g_array_unref (self->loops);
  g_free (self);
}

void
rs_string_append_slice (GString *text, RsSlice slice)
{
  if (slice.size > 0)
    g_string_append_len (text, (const char *) slice.data, strnlen ((const char *) slice.data, slice.size));
}

RsThreadLocal
rs_module_get_thread_locals (RsModule *module)
{
  const Elf64_Phdr *segment = rs_elf_find_segment (rs_module_get_elf (module), PT_TLS);

  return (RsThreadLocal){ 0, segment != NULL ? MIN (segment->p_memsz, RS_SITE_MAX_TEXT_SIZE) : 0 };
}

/* ---- Reading the copy. It may lie in a ring, so each value is copied before it is checked. ---- */

static RsSlice
get_text (RsSlice copy, RsChainSpan span)
{
  return rs_slice_cut (copy, span.offset, MIN (span.size, RS_SITE_MAX_TEXT_SIZE));
}

static RsStringIndex
intern_text (RsSiteLister *self)
{
  return rs_builder_intern_string (self->builder, self->text->str, self->text->len);
}

static RsFuncIndex
intern_func (RsSiteLister *self, RsSlice copy, const RsSite *site)
{
  RsSiteName name = { site->kind, get_text (copy, site->name), get_text (copy, site->scope), site->symbol,
                      site->is_static };
  RsFunc func = { .lib = RS_NONE, .flags = RS_FUNC_JS };

  g_string_truncate (self->text, 0);
  if (site->kind == RS_SITE_UNREADABLE)
    g_string_append (self->text, self->language->unreadable_label);
  else if (site->kind != RS_SITE_HIDDEN)
    self->language->write_name (self->runtime, self->walk, &name, self->text);
  if (self->text->len == 0)
    return RS_NONE;
  func.name = intern_text (self);
  if (site->kind == RS_SITE_FUNCTION || site->kind == RS_SITE_TOP_LEVEL)
    {
      rs_string_append_slice (g_string_truncate (self->text, 0), get_text (copy, site->file));
      if (self->language->complete_path != NULL)
        self->language->complete_path (self->runtime, self->walk, self->text);
      func.file = intern_text (self);
      func.line = site->first_line <= G_MAXINT32 ? site->first_line : 0;
    }
  return rs_builder_intern_func (self->builder, &func);
}

static const Site *
get_site (RsSiteLister *self, RsSlice copy, guint index)
{
  Site *site = &g_array_index (self->sites, Site, index);
  RsSite raw;

  if (site->is_read)
    return site;
  memcpy (&raw, copy.data + sizeof (RsSiteHeader) + index * sizeof raw, sizeof raw);
  *site = (Site){ TRUE, raw.kind, raw.routine, RS_NONE, 0, RINGSIDE_TIER_INTERPRETER, RS_NONE };
  if (raw.kind != RS_SITE_BOTTOM)
    site->func = intern_func (self, copy, &raw);
  if (raw.kind != RS_SITE_UNREADABLE && raw.line <= G_MAXINT32)
    site->line = raw.line;
  return site;
}

static void
read_frames (RsSiteLister *self, RsSlice copy)
{
  RsSiteHeader header = { 0 };
  gsize offset;

  g_array_set_size (self->frames, 0);
  if (copy.size >= sizeof header)
    memcpy (&header, copy.data, sizeof header);
  offset = sizeof header + header.n_sites * sizeof (RsSite);
  self->is_cut = header.chain.is_cut != 0;
  if (header.n_frames == 0 || header.n_frames > RS_CHAIN_MAX_FRAMES || header.n_sites > header.n_frames
      || offset + header.n_frames * sizeof (RsSiteFrame) > copy.size)
    return;
  if (!self->is_cut && self->language->runs_outermost != NULL
      && !self->language->runs_outermost (self->runtime, self->walk))
    header.n_frames--;

  g_array_set_size (g_array_set_size (self->sites, 0), header.n_sites);
  for (guint i = 0; i < header.n_frames; i++)
    {
      RsSiteFrame raw;
      const Site *site;

      memcpy (&raw, copy.data + offset + i * sizeof raw, sizeof raw);
      site = raw.site < header.n_sites ? get_site (self, copy, raw.site) : NULL;
      if (site == NULL || site->kind == RS_SITE_BOTTOM)
        {
          self->is_cut = site == NULL;
          break;
        }
      g_array_append_val (self->frames, ((Frame){ raw.site, raw.is_entry && site->kind != RS_SITE_BUILTIN }));
    }
}

/* ---- Placing ---- */

/* It may only start the interpreter, which is a library. */
static void
mark_program (RsSiteLister *self)
{
  RsModule *module = self->walk->frames[self->walk->n_frames - 1].location.module;

  if (module != NULL && self->walk->end == RS_WALK_ROOT
      && g_str_has_prefix (rs_module_get_name (module), self->language->program))
    rs_module_mark_interpreter (module);
}

static void
read_roles (RsSiteLister *self)
{
  g_byte_array_set_size (self->roles, self->walk->n_frames);
  g_array_set_size (self->loops, 0);
  for (guint i = 0; i < self->walk->n_frames; i++)
    {
      self->roles->data[i] = self->language->get_role (self->runtime, self->walk, i);
      if (self->roles->data[i] & RS_ROLE_LOOP)
        g_array_append_val (self->loops, i);
    }
}

/* The innermost call may have no frame yet, or the innermost frame no call, so counting starts from the
 * outside if both stacks are whole. Returns the index that the loop before the first entry's would have. */
static int
align_loops (RsSiteLister *self)
{
  int n_entries = 0, n_loops = self->loops->len;

  for (guint i = 0; i < self->frames->len; i++)
    n_entries += g_array_index (self->frames, Frame, i).is_entry;
  if (self->walk->end != RS_WALK_ROOT || self->is_cut)
    return n_entries;
  /* A function that native code calls again and again keeps its frame between the calls. */
  if (n_loops > 0 && n_entries == n_loops + 1 && g_array_index (self->frames, Frame, 0).is_entry)
    g_array_remove_index (self->frames, 0);
  return n_loops;
}

/* The native frame that calls the loop of this index, as far as there is one. */
static guint
find_host (const RsSiteLister *self, int loop)
{
  guint index = 0;

  if (loop >= 0)
    return (guint) loop < self->loops->len ? g_array_index (self->loops, guint, loop) : self->walk->n_frames;
  while (index < self->walk->n_frames && self->walk->frames[index].location.module != self->runtime->module)
    index++;
  return index;
}

/* The first native frame inside the loop of this index that is not inside the next. */
static guint
find_inner_end (const RsSiteLister *self, int loop)
{
  return loop > 0 ? find_host (self, MIN (loop, (int) self->loops->len) - 1) + (self->loops->len > 0) : 0;
}

static RingsideTier
find_tier (const RsSiteLister *self, int loop, guint host)
{
  for (guint i = find_inner_end (self, loop); i <= host && i < self->walk->n_frames; i++)
    if (self->roles->data[i] & RS_ROLE_COMPILED)
      return RINGSIDE_TIER_OPTIMISED;
  return RINGSIDE_TIER_INTERPRETER;
}

/* The caller of the built-in function's own code, which shows whether an extension has called it. */
static guint
find_builtin_host (const RsSiteLister *self, const Site *site, int loop, guint host)
{
  const RsWalk *walk = self->walk;
  guint end = find_inner_end (self, loop);
  RsLocation routine;
  RsFde fde;

  if (rs_address_space_locate (walk->space, site->routine, walk->time_ns, &routine) && routine.module != NULL
      && rs_module_find_fde (routine.module, routine.address, &fde))
    for (guint i = MIN (host, walk->n_frames); i-- > end;)
      if (walk->frames[i].location.module == routine.module && walk->frames[i].location.address >= fde.start
          && walk->frames[i].location.address < fde.end)
        return i + 1;
  return host;
}

static RsFrameIndex
intern_frame (RsSiteLister *self, Site *site, RingsideTier tier)
{
  if (site->frame == RS_NONE || site->tier != tier)
    {
      RsFrame frame = RS_FRAME_INIT (site->func);

      frame.line = site->line;
      rs_frame_set_tier (&frame, self->builder, tier);
      site->tier = tier;
      site->frame = rs_builder_intern_frame (self->builder, &frame);
    }
  return site->frame;
}

/* Adds the labels of the native frames from *@n_left inwards that lie outside @host. */
static void
add_labels (RsSiteLister *self, guint *n_left, guint host, GArray *frames)
{
  for (; *n_left > host; --*n_left)
    {
      guint index = *n_left - 1, roles = self->roles->data[index];

      if (roles & (RS_ROLE_GC | RS_ROLE_JIT))
        {
          RsFrameIndex label = (roles & RS_ROLE_GC) ? rs_runtime_intern_gc_label (self->builder)
                                                    : rs_runtime_intern_jit_label (self->builder);

          if (frames->len == 0 || g_array_index (frames, RsScriptFrame, frames->len - 1).frame != label)
            g_array_append_val (frames, ((RsScriptFrame){ label, index }));
        }
    }
}

/* Outermost first. */
static void
place_frames (RsSiteLister *self, GArray *frames)
{
  int loop = align_loops (self);
  guint host = find_host (self, self->is_cut ? loop : loop - 1), n_unlabelled = self->walk->n_frames;
  RingsideTier tier = RINGSIDE_TIER_INTERPRETER;

  add_labels (self, &n_unlabelled, host + 1, frames);
  if (self->is_cut)
    g_array_append_val (
        frames, ((RsScriptFrame){ rs_runtime_intern_label (self->builder, RS_INCOMPLETE_LABEL), host }));
  for (guint i = self->frames->len; i-- > 0;)
    {
      Frame frame = g_array_index (self->frames, Frame, i);
      Site *site = &g_array_index (self->sites, Site, frame.site);

      if (frame.is_entry)
        {
          loop--;
          host = MIN (host, find_host (self, loop));
          tier = find_tier (self, loop, host);
        }
      else if (site->kind == RS_SITE_BUILTIN)
        host = find_builtin_host (self, site, loop, host);
      add_labels (self, &n_unlabelled, host + 1, frames);
      if (site->func != RS_NONE)
        g_array_append_val (
            frames,
            ((RsScriptFrame){
                intern_frame (self, site, site->kind == RS_SITE_BUILTIN ? RINGSIDE_TIER_BUILTIN : tier),
                host }));
    }
  add_labels (self, &n_unlabelled, 0, frames);
}

static void
reverse (GArray *frames)
{
  RsScriptFrame *rows = (RsScriptFrame *) frames->data;

  for (guint i = 0; i < frames->len / 2; i++)
    {
      RsScriptFrame row = rows[i];

      rows[i] = rows[frames->len - 1 - i];
      rows[frames->len - 1 - i] = row;
    }
}

void
rs_site_lister_list (RsSiteLister *self, const RsWalk *walk, RsSlice copy, RsBuilder *builder, GArray *frames)
{
  self->walk = walk;
  self->builder = builder;
  mark_program (self);
  read_roles (self);
  read_frames (self, copy);
  if (self->frames->len > 0)
    place_frames (self, frames);
  else if (self->loops->len > 0 && copy.size == 0)
    g_array_append_val (frames,
                        ((RsScriptFrame){ rs_runtime_intern_label (builder, self->language->unreadable_label),
                                          find_host (self, 0) }));
  reverse (frames);
}
