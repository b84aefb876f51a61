/* GLib calls its own functions directly, so the main loop and the pools cannot be wrapped. Instead the
 * function pointers that they call through are pointed at thunks, one for each original. */
#include "recorder/companions/rs-glib.h"
#include "recorder/include/ringside.h"

#include <dlfcn.h>
#include <gio/gio.h>
#include <stdatomic.h>
#include <sys/uio.h>

#define EXPORT __attribute__ ((visibility ("default")))
#define REAL(name)                                                                                           \
  ({                                                                                                         \
    static void *real;                                                                                       \
    (__typeof__ (&name)) find_real (&real, #name);                                                           \
  })

/* GIO may have been loaded later, and privately. */
static void *
find_real (void **cache, const char *name)
{
  if (g_atomic_pointer_get (cache) == NULL)
    g_atomic_pointer_set (cache, dlsym (RTLD_NEXT, name)
                                     ?: dlsym (dlopen ("libgio-2.0.so.0", RTLD_LAZY | RTLD_NOLOAD), name));
  return g_atomic_pointer_get (cache);
}

/* ---- Tasks that wait to run ---- */

typedef struct
{
  gconstpointer owner; /* A pool's function, or NULL for a source. */
  gconstpointer item;  /* The job's data, or the source. */
} Key;

typedef struct
{
  Key key;
  GQueue tasks;
  guint source_id; /* Tells a source from a later one at the same address; 0 until it is known. */
} Waiting;

static GMutex lock;
static GHashTable *waiting;

static guint
hash_key (gconstpointer key)
{
  return g_direct_hash (((const Key *) key)->owner) * 31 + g_direct_hash (((const Key *) key)->item);
}

static gboolean
keys_equal (gconstpointer a, gconstpointer b)
{
  return memcmp (a, b, sizeof (Key)) == 0;
}

static void
free_waiting (gpointer data)
{
  g_queue_clear_full (&((Waiting *) data)->tasks, g_free);
  g_free (data);
}

static void
add_waiting (Key key, RingsideTask task)
{
  Waiting *entry;

  g_mutex_lock (&lock);
  entry = key.owner != NULL ? g_hash_table_lookup (waiting, &key) : NULL;
  if (entry == NULL)
    {
      entry = g_new0 (Waiting, 1);
      entry->key = key;
      g_hash_table_add (waiting, entry);
    }
  g_queue_push_tail (&entry->tasks, memcpy (g_new (RingsideTask, 1), &task, sizeof task));
  g_mutex_unlock (&lock);
}

static RingsideTask
take_waiting (Key key, guint source_id)
{
  RingsideTask task = { 0 };
  Waiting *entry;

  g_mutex_lock (&lock);
  entry = g_hash_table_lookup (waiting, &key);
  if (entry != NULL)
    {
      g_autofree RingsideTask *oldest = g_queue_pop_head (&entry->tasks);

      if (entry->source_id == 0 || entry->source_id == source_id)
        task = *oldest;
      if (entry->tasks.length == 0)
        g_hash_table_remove (waiting, &key);
    }
  g_mutex_unlock (&lock);
  return task;
}

/* ---- Thunks ---- */

#define EIGHT(X, n) X (n##0) X (n##1) X (n##2) X (n##3) X (n##4) X (n##5) X (n##6) X (n##7)
/* Numbered in octal. */
#define EACH_THUNK(X)                                                                                        \
  EIGHT (X, 00)                                                                                              \
  EIGHT (X, 01) EIGHT (X, 02) EIGHT (X, 03) EIGHT (X, 04) EIGHT (X, 05) EIGHT (X, 06) EIGHT (X, 07)
#define N_THUNKS 64

typedef gboolean (*Dispatch) (GSource *source, GSourceFunc callback, gpointer data);

static void *_Atomic dispatch_originals[N_THUNKS], *_Atomic job_originals[N_THUNKS];

/* A source that nobody named has its kind for a name. */
static RingsideName
name_source (GSource *source)
{
  const char *name = source->name;

  return name == NULL || (name[0] == 'G' && g_str_has_suffix (name, "Source")) ? 0 : ringside_name (name, 0);
}

static gboolean
run_source (Dispatch dispatch, GSource *source, GSourceFunc callback, gpointer data)
{
  RingsideTask task = take_waiting ((Key){ NULL, source }, source->source_id), outer;
  gboolean again;

  if (!ringside_wants_automatic_markers_ ())
    return dispatch (source, callback, data);
  rs_frame_clock_watch ();
  task.name = name_source (source);
  task.code = callback != NULL ? (void *) callback : (void *) dispatch;
  outer = ringside_task_begin (task);
  again = dispatch (source, callback, data);
  rs_frame_clock_end_dispatch ();
  ringside_task_end (outer);
  return again;
}

static void
run_job (GFunc function, gpointer job, gpointer data)
{
  RingsideTask outer = ringside_task_begin (take_waiting ((Key){ function, job }, 0));

  function (job, data);
  ringside_task_end (outer);
}

#define DEFINE_THUNKS(n)                                                                                     \
  static gboolean dispatch_##n (GSource *source, GSourceFunc callback, gpointer data)                        \
  {                                                                                                          \
    return run_source (dispatch_originals[n], source, callback, data);                                       \
  }                                                                                                          \
  static void job_##n (gpointer job, gpointer data) { run_job (job_originals[n], job, data); }
#define LIST_DISPATCH(n) dispatch_##n,
#define LIST_JOB(n) job_##n,

EACH_THUNK (DEFINE_THUNKS)

static void *const dispatch_thunks[] = { EACH_THUNK (LIST_DISPATCH) };
static void *const job_thunks[] = { EACH_THUNK (LIST_JOB) };

/* The function itself if it is a thunk already, or if there are none left. */
static void *
find_thunk (void *const *thunks, void *_Atomic *originals, void *function)
{
  for (int i = 0; i < N_THUNKS && function != NULL; i++)
    {
      void *original = NULL;

      if (function == thunks[i] || atomic_compare_exchange_strong (&originals[i], &original, function)
          || original == function)
        return thunks[i];
    }
  return function;
}

/* ---- Sources ---- */

/* Through the kernel, which refuses if the table is constant. Its sources then have no tasks. */
static void
redirect (GSourceFuncs *functions)
{
  void *thunk = find_thunk (dispatch_thunks, dispatch_originals, functions->dispatch);
  int saved_errno = errno;

  if (thunk != functions->dispatch
      && process_vm_writev (getpid (), &(struct iovec){ &functions->dispatch, 1 }, 1,
                            &(struct iovec){ &functions->dispatch, 1 }, 1, 0)
             == 1)
    functions->dispatch = thunk;
  errno = saved_errno;
}

__attribute__ ((constructor)) static void
start (void)
{
  GSourceFuncs *own_kinds[] = { &g_idle_funcs,     &g_timeout_funcs,        &g_child_watch_funcs,
                                &g_io_watch_funcs, &g_unix_fd_source_funcs, &g_unix_signal_funcs };

  waiting = g_hash_table_new_full (hash_key, keys_equal, free_waiting, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (own_kinds); i++)
    redirect (own_kinds[i]);
}

EXPORT GSource *
g_source_new (GSourceFuncs *functions, guint size)
{
  if (functions != NULL && waiting != NULL && ringside_get_state () != RINGSIDE_STOPPED)
    redirect (functions);
  return REAL (g_source_new) (functions, size);
}

static gboolean
is_queued_work (GSource *source)
{
  return source != NULL && waiting != NULL && source->callback_funcs != NULL
         && ringside_wants_automatic_markers_ ()
         && (source->source_funcs == &g_idle_funcs || source->source_funcs == &g_timeout_funcs);
}

EXPORT guint
g_source_attach (GSource *source, GMainContext *context)
{
  Key key = { NULL, source };
  GSourceFunc callback = NULL;
  Waiting *entry;
  gpointer data;
  guint id;

  if (!is_queued_work (source))
    return REAL (g_source_attach) (source, context);
  source->callback_funcs->get (source->callback_data, source, &callback, &data);
  add_waiting (key,
               ringside_task_dispatch (name_source (source), callback,
                                       (g_source_get_ready_time (source) - g_get_monotonic_time ()) * 1000));
  id = REAL (g_source_attach) (source, context);

  g_mutex_lock (&lock);
  entry = g_hash_table_lookup (waiting, &key);
  if (entry != NULL)
    entry->source_id = id;
  g_mutex_unlock (&lock);
  return id;
}

/* What GLib documents its g_idle_add_full and the like to do. */
static guint
add_source (GSource *source, int priority, GSourceFunc function, gpointer data, GDestroyNotify notify)
{
  guint id;

  g_source_set_priority (source, priority);
  g_source_set_callback (source, function, data, notify);
  id = g_source_attach (source, NULL);
  g_source_unref (source);
  return id;
}

EXPORT guint
g_idle_add_full (int priority, GSourceFunc function, gpointer data, GDestroyNotify notify)
{
  if (function == NULL)
    return REAL (g_idle_add_full) (priority, function, data, notify);
  return add_source (g_idle_source_new (), priority, function, data, notify);
}

EXPORT guint
g_timeout_add_full (int priority, guint interval, GSourceFunc function, gpointer data, GDestroyNotify notify)
{
  if (function == NULL)
    return REAL (g_timeout_add_full) (priority, interval, function, data, notify);
  return add_source (g_timeout_source_new (interval), priority, function, data, notify);
}

EXPORT guint
g_idle_add (GSourceFunc function, gpointer data)
{
  return g_idle_add_full (G_PRIORITY_DEFAULT_IDLE, function, data, NULL);
}

EXPORT guint
g_timeout_add (guint interval, GSourceFunc function, gpointer data)
{
  return g_timeout_add_full (G_PRIORITY_DEFAULT, interval, function, data, NULL);
}

/* ---- Thread pools ---- */

/* GTask's pool has one function for all jobs, so the job's own is passed along here. */
static __thread void *job_function;

EXPORT gboolean
g_thread_pool_push (GThreadPool *pool, gpointer job, GError **error)
{
  if (pool != NULL && waiting != NULL && ringside_wants_automatic_markers_ ())
    {
      void *thunk = find_thunk (job_thunks, job_originals, pool->func);

      for (int i = 0; i < N_THUNKS && job_originals[i] != NULL; i++)
        if (thunk == job_thunks[i])
          add_waiting ((Key){ job_originals[i], job },
                       ringside_task_dispatch (0, job_function ?: atomic_load (&job_originals[i]), 0));
      pool->func = thunk;
    }
  job_function = NULL;
  return REAL (g_thread_pool_push) (pool, job, error);
}

#define WRAP_RUN_IN_THREAD(name)                                                                             \
  EXPORT void (name) (GTask * task, GTaskThreadFunc function)                                                \
  {                                                                                                          \
    job_function = function;                                                                                 \
    REAL (name) (task, function);                                                                            \
    job_function = NULL;                                                                                     \
  }

WRAP_RUN_IN_THREAD (g_task_run_in_thread)
WRAP_RUN_IN_THREAD (g_task_run_in_thread_sync)

void *
rs_glib_find_wrapper (const char *name)
{
#define WRAPPER(function)                                                                                    \
  {                                                                                                          \
#function, function                                                                                      \
  }
  static const struct
  {
    const char *name;
    void *function;
  } wrappers[] = { WRAPPER (g_idle_add),           WRAPPER (g_idle_add_full),
                   WRAPPER (g_source_attach),      WRAPPER (g_source_new),
                   WRAPPER (g_task_run_in_thread), WRAPPER (g_task_run_in_thread_sync),
                   WRAPPER (g_thread_pool_push),   WRAPPER (g_timeout_add),
                   WRAPPER (g_timeout_add_full) };

  for (gsize i = 0; i < G_N_ELEMENTS (wrappers) && name[0] == 'g'; i++)
    if (strcmp (name, wrappers[i].name) == 0)
      return wrappers[i].function;
  return NULL;
}
