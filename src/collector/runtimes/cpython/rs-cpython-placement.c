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

/* The innermost call has no frame while it is starting or returning. */
static guint
find_first_busy_loop (RsCpythonLoop *self, const RsWalk *walk, const RsChainHeader *header)
{
  guint first = rs_cpython_find_loop (self, walk, 0), n_loops = 0;

  for (guint i = first; i < walk->n_frames; i = rs_cpython_find_loop (self, walk, i + 1))
    n_loops++;
  return n_loops == header->n_frames + 1 && !header->is_cut ? rs_cpython_find_loop (self, walk, first + 1)
                                                            : first;
}

static gboolean
is_entry (const RsCpythonLoop *self, const RsChainFrame *frame)
{
  return self->minor <= 10 || frame->kind >= (self->minor == 11 ? 1 : RS_CPYTHON_ENTRY_OWNER);
}

/* From 3.12 on an entry is a local variable of the loop. Before that, calls and entries are counted off. */
static guint
find_host (RsCpythonLoop *self, const RsWalk *walk, const RsChainHeader *header, guint from, guint64 entry)
{
  if (self->minor >= 12)
    return find_owner (self, walk, from, entry);
  if (from > 0)
    return rs_cpython_find_loop (self, walk, from);
  return self->minor == 11 ? find_owner (self, walk, 0, header->probes[RS_CPYTHON_TOP_LINK])
                           : find_first_busy_loop (self, walk, header);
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
  for (guint i = 0; i < header->n_frames; i++)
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
