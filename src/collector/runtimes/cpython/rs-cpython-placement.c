#include "collector/runtimes/cpython/rs-cpython-placement.h"

#include "collector/runtimes/core/rs-exports.h"
#include "collector/runtimes/cpython/rs-cpython-layout.h"

guint
rs_cpython_find_loop (RsCpythonLoop *self, const RsWalk *walk, guint from)
{
  for (guint i = from; i < walk->n_frames; i++)
    {
      RsLocation location = walk->frames[i].location;

      if (location.module != self->module)
        continue;
      if (self->code.n_parts == 0)
        self->code = rs_function_parts_find (
            self->module, rs_elf_find_export (rs_module_get_elf (self->module), "_PyEval_EvalFrameDefault"));
      if (rs_function_parts_contain (&self->code, location.address))
        return i;
    }
  return walk->n_frames;
}

/* The interpreter's frame that has a local variable at @address. */
static guint
find_owner (const RsCpythonLoop *self, const RsWalk *walk, guint from, guint64 address)
{
  for (guint i = from; i + 1 < walk->n_frames; i++)
    if (address >= walk->frames[i].stack_pointer && address < walk->frames[i + 1].stack_pointer
        && walk->frames[i].location.module == self->module)
      return i;
  return walk->n_frames;
}

static gboolean
is_entry (const RsCpythonLoop *self, const RsChainFrame *frame)
{
  return frame->kind >= (self->minor == 11 ? 1 : RS_CPYTHON_ENTRY_OWNER);
}

/* From 3.12 on an entry is a local variable of the loop. In 3.11, calls and entries are counted off. */
static guint
find_host (RsCpythonLoop *self, const RsWalk *walk, const RsChainHeader *header, guint from, guint64 entry)
{
  if (self->minor >= 12)
    return find_owner (self, walk, from, entry);
  return from > 0 ? rs_cpython_find_loop (self, walk, from)
                  : find_owner (self, walk, 0, header->probes[RS_CPYTHON_TOP_LINK]);
}

/* Until 3.10 each frame has a call of its own. Returns where to look for more calls. */
static guint
place_one_by_one (RsCpythonLoop *self, const RsWalk *walk, const RsChainHeader *header, guint *out_hosts)
{
  guint n = header->n_frames, next = rs_cpython_find_loop (self, walk, 0);

  for (guint i = 0; i < n; i++, next = rs_cpython_find_loop (self, walk, next + 1))
    out_hosts[i] = next;
  /* The innermost call has no frame while it is starting or returning. */
  if (next < walk->n_frames && !header->is_cut
      && rs_cpython_find_loop (self, walk, next + 1) == walk->n_frames)
    {
      memmove (out_hosts, out_hosts + 1, (n - 1) * sizeof *out_hosts);
      out_hosts[n - 1] = next;
    }
  return out_hosts[n - 1] + 1;
}

/* Only another library can begin a new chain below running frames, as greenlet does. */
static gboolean
leaves_callers_out (RsCpythonLoop *self, const RsWalk *walk, guint from)
{
  guint loop = rs_cpython_find_loop (self, walk, from);

  for (guint i = from; i < loop; i++)
    if (walk->frames[i].location.module != self->module)
      return FALSE;
  return loop < walk->n_frames;
}

gboolean
rs_cpython_place_frames (RsCpythonLoop *self, const RsWalk *walk, const RsChainReader *chain,
                         guint *out_hosts)
{
  const RsChainHeader *header = &chain->header;
  guint n_placed = 0, from = 0;

  if (header->n_frames == 0)
    return FALSE;
  if (self->minor <= 10)
    {
      from = place_one_by_one (self, walk, header, out_hosts);
      n_placed = header->n_frames;
    }
  for (guint i = n_placed; i < header->n_frames; i++)
    {
      RsChainFrame frame = rs_chain_reader_get_frame (chain, i);
      guint host;

      if (is_entry (self, &frame))
        host = find_host (self, walk, header, from, frame.address);
      else if (header->is_cut && i + 1 == header->n_frames)
        host = rs_cpython_find_loop (self, walk, from);
      else
        continue;
      while (n_placed <= i)
        out_hosts[n_placed++] = host;
      from = host + 1;
    }
  if (n_placed < header->n_frames || (!header->is_cut && leaves_callers_out (self, walk, from)))
    return FALSE;
  /* Without a host they run on another stack, or beyond the end of the walk. */
  return out_hosts[0] < walk->n_frames || rs_cpython_find_loop (self, walk, 0) == walk->n_frames
         || walk->end != RS_WALK_ROOT;
}
