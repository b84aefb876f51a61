#include "collector/runtimes/hotspot/rs-hotspot-monitors.h"

#include "model/stacks/rs-wait-targets.h"

#define WORD 8
/* From the wait to the function that says what it is for. */
#define MAX_WAIT_DEPTH 12
#define MAX_LOCK_STACK 16
/* The monitor was made by a thread that found the object locked, and the holder has yet to notice. */
#define ANONYMOUS_OWNER 1

/* Whether @symbol is of a method of the mangled @class whose name starts with @verb, in either case. */
static gboolean
is_method (const char *symbol, const char *class, const char *verb)
{
  if (!g_str_has_prefix (symbol, class))
    return FALSE;
  symbol += strlen (class);
  return g_ascii_strncasecmp (symbol + strspn (symbol, "0123456789"), verb, strlen (verb)) == 0;
}

const char *
rs_hotspot_name_wait (const RsWalk *walk, RsModule *jvm)
{
  static const struct
  {
    const char *class, *verb, *label;
  } waits[] = {
    { "_ZN13ObjectMonitor", "enter", RS_MONITOR_LABEL },
    { "_ZN13ObjectMonitor", "reenter", RS_MONITOR_LABEL },
    { "_ZN13CompileBroker", "wait_for_completion", "[waiting for the compiler]" },
  };

  for (guint i = 0; i < MIN (walk->n_frames, MAX_WAIT_DEPTH) && walk->frames[i].note == NULL; i++)
    {
      RsSymbol symbol;

      if (walk->frames[i].location.module == jvm
          && rs_module_find_symbol (jvm, walk->frames[i].location.address, &symbol))
        for (guint j = 0; j < G_N_ELEMENTS (waits); j++)
          if (is_method (symbol.name, waits[j].class, waits[j].verb))
            return waits[j].label;
    }
  return NULL;
}

guint64
rs_hotspot_find_awaited_monitor (const RsHotspotLayout *layout, const RsUnwindInput *input, guint64 thread)
{
  return rs_hotspot_read (input, thread, layout->thread.pending_monitor);
}

static gboolean
has_on_stack (const RsHotspotLayout *layout, const RsUnwindInput *input, guint64 thread, guint64 address)
{
  return rs_hotspot_read (input, thread, layout->thread.stack_base) - address
         < rs_hotspot_read (input, thread, layout->thread.stack_size);
}

/* A thread lists the objects that it has locked without a monitor. Its top is an offset in the thread. */
static gboolean
has_on_lock_stack (const RsHotspotLayout *layout, const RsUnwindInput *input, guint64 thread, guint64 monitor)
{
  RsHotspotField word = { 0, WORD };
  guint64 stack = thread + layout->thread.lock_stack.offset, base = stack + layout->lock_stack.base.offset;
  guint64 size = thread + rs_hotspot_read (input, stack, layout->lock_stack.top) - base,
          objects[MAX_LOCK_STACK];
  guint64 object;

  if (size == 0 || size > sizeof objects || !rs_hotspot_copy (input, base, objects, size))
    return FALSE;
  object = rs_hotspot_read (input, rs_hotspot_read (input, monitor, layout->monitor.object), word);
  for (guint64 i = 0; i < size / WORD; i++)
    if (objects[i] == object)
      return TRUE;
  return FALSE;
}

/* Until 24 the owner is a thread, or a place on its stack. Then it is a number. */
gboolean
rs_hotspot_owns_monitor (const RsHotspotLayout *layout, const RsUnwindInput *input, guint64 thread,
                         guint64 monitor)
{
  guint64 owner = rs_hotspot_read (input, monitor, layout->monitor.owner), locker;

  if (owner == 0)
    return FALSE;
  if (owner != ANONYMOUS_OWNER && layout->thread.owner_id.size > 0)
    return owner == rs_hotspot_read (input, thread, layout->thread.owner_id);
  if (owner != ANONYMOUS_OWNER)
    return owner == thread || has_on_stack (layout, input, thread, owner);
  locker = rs_hotspot_read (input, monitor, layout->monitor.stack_locker);
  return locker != 0 ? has_on_stack (layout, input, thread, locker)
                     : has_on_lock_stack (layout, input, thread, monitor);
}
