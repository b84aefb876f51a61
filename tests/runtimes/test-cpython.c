/* Reads real interpreters from outside, and compares with what they say of themselves. */
#include <stdio.h>
#include <sys/syscall.h>

#include "collector/host/rs-proc.h"
#include "collector/runtimes/core/rs-runtime.h"
#include "collector/runtimes/rs-runtimes.h"
#include "interpreters.h"
#include "recording.h"
#include "rs-fixture.h"

typedef struct
{
  RsTestChild child;
  FILE *output;
  RsBuilder *builder;
  RsModuleCache *modules;
  RsAddressSpace *space;
  RsUnwinder *unwinder;
  RsRuntime *runtime;
  RsChainThread thread;
  GByteArray *buffer;

  /* Of the current scene. */
  GStrv expected;
  const RsWalk *walk;
  RsSlice chain;
  GArray *frames;
} Scenes;

static void
on_mapped (RsModule *module, guint64 bias, gpointer user_data)
{
  Scenes *self = user_data;

  if (self->runtime == NULL)
    self->runtime = rs_runtime_recognize (module, bias, self->builder);
}

static void
scenes_start (Scenes *self, const char *python)
{
  *self = (Scenes){ .child = rs_test_child_start (python, "-I", rs_test_script ("scenes.py")),
                    .builder = rs_builder_new (),
                    .modules = rs_module_cache_new (),
                    .unwinder = rs_unwinder_new (),
                    .buffer = g_byte_array_new (),
                    .frames = g_array_new (FALSE, FALSE, sizeof (RsScriptFrame)) };
  self->output = fdopen (dup (self->child.output), "r");
  self->space = rs_address_space_new (self->modules, self->child.pid);
  rs_address_space_watch (self->space, on_mapped, self);
}

static void
scenes_finish (Scenes *self)
{
  fclose (self->output);
  g_assert_cmpint (rs_test_child_finish (&self->child), ==, 0);
  rs_runtime_free (self->runtime);
  rs_unwinder_free (self->unwinder);
  rs_address_space_free (self->space);
  rs_module_cache_free (self->modules);
  rs_builder_free (self->builder);
  g_byte_array_unref (self->buffer);
  g_array_unref (self->frames);
}

static void
read_blocked_thread (Scenes *self, pid_t tid)
{
  RsProcFile file = RS_PROC_FILE_INIT (self->child.pid, tid, "syscall");
  RsUnwindInput input = { self->space, .read = rs_proc_read_memory, .user_data = GINT_TO_POINTER (tid) };
  RsSyscall call;

  while (rs_proc_read_syscall (&file, &call) != RS_PROC_BLOCKED || call.number != SYS_read)
    g_usleep (200);
  rs_proc_file_close (&file);
  rs_fixture_read_maps (self->space, 0);
  g_assert_nonnull (self->runtime);
  rs_syscall_get_registers (&call, &input.registers);
  self->walk = rs_unwinder_walk (self->unwinder, &input);
  self->chain = rs_runtime_copy_chain (self->runtime, tid, &self->thread, self->buffer);
  rs_runtime_list_frames (self->runtime, self->walk, self->chain, self->builder, self->frames);
}

static gboolean
scenes_next (Scenes *self)
{
  g_autofree char *line = NULL;
  size_t size = 0;

  if (self->expected != NULL)
    rs_test_send (self->child.input, "\n");
  g_clear_pointer (&self->expected, g_strfreev);
  if (getline (&line, &size, self->output) < 0)
    return FALSE;
  self->expected = g_strsplit (g_strchomp (line), "\t", -1);
  read_blocked_thread (self, (pid_t) g_ascii_strtoll (self->expected[0], NULL, 10));
  return TRUE;
}

static char *
describe_frame (Scenes *self, guint index)
{
  const RsProfile *profile = rs_builder_peek (self->builder);
  RsFrame frame = rs_profile_get_frame (profile, g_array_index (self->frames, RsScriptFrame, index).frame);
  RsFunc func = rs_profile_get_func (profile, frame.func);

  return g_strdup_printf ("%s %s:%u at %u", rs_profile_get_string (profile, func.name),
                          rs_profile_get_string (profile, func.file), func.line, frame.line);
}

static guint
get_host (Scenes *self, guint index)
{
  return g_array_index (self->frames, RsScriptFrame, index).host;
}

static void
test_names (gconstpointer python)
{
  guint n_scenes = 0;
  Scenes scenes;

  for (scenes_start (&scenes, python); scenes_next (&scenes); n_scenes++)
    {
      g_assert_cmpuint (scenes.frames->len, ==, g_strv_length (scenes.expected) - 1);
      for (guint i = 0; i < scenes.frames->len; i++)
        {
          g_autofree char *actual = describe_frame (&scenes, i);

          g_assert_cmpstr (actual, ==, scenes.expected[i + 1]);
        }
    }
  g_assert_cmpuint (n_scenes, ==, 22);
  scenes_finish (&scenes);
}

static void
test_thread_names (gconstpointer python)
{
  Scenes scenes;

  for (scenes_start (&scenes, python); scenes_next (&scenes);)
    {
      g_autofree char *name = rs_runtime_dup_thread_name (scenes.runtime, scenes.thread.tid, scenes.chain);

      g_assert_cmpstr (name ?: "MainThread", ==, strchr (scenes.expected[0], ' ') + 1);
    }
  scenes_finish (&scenes);
}

static gboolean
has_library_between (const RsWalk *walk, guint inner, guint outer, const char *prefix)
{
  for (guint i = inner + 1; i < outer; i++)
    if (g_str_has_prefix (
            rs_module_get_name (walk->frames[i].location.module ?: walk->frames[0].location.module), prefix))
      return TRUE;
  return FALSE;
}

static void
test_places (gconstpointer python)
{
  guint n_callbacks = 0;
  Scenes scenes;

  for (scenes_start (&scenes, python); scenes_next (&scenes);)
    {
      g_assert_cmpint (scenes.walk->end, ==, RS_WALK_ROOT);
      for (guint i = 0; i < scenes.frames->len; i++)
        {
          g_assert_cmpuint (get_host (&scenes, i), <, scenes.walk->n_frames);
          g_assert_true (scenes.walk->frames[get_host (&scenes, i)].location.module
                         == scenes.runtime->module);
          g_assert_cmpuint (get_host (&scenes, i), >=, i > 0 ? get_host (&scenes, i - 1) : 0);
        }
      if (g_str_has_prefix (scenes.expected[2], "compare "))
        {
          g_assert_true (
              has_library_between (scenes.walk, get_host (&scenes, 1), get_host (&scenes, 2), "libffi"));
          g_assert_false (
              has_library_between (scenes.walk, get_host (&scenes, 2), scenes.walk->n_frames, "libffi"));
          g_assert_false (has_library_between (scenes.walk, 0, get_host (&scenes, 1), "libffi"));
          n_callbacks++;
        }
    }
  g_assert_cmpuint (n_callbacks, ==, 1);
  scenes_finish (&scenes);
}

/* So it may look for an instant while a call is being linked in: the innermost frames, without their callers.
 */
static void
test_torn_chain (gconstpointer python)
{
  Scenes scenes;

  for (scenes_start (&scenes, python); scenes_next (&scenes);)
    if (g_str_has_prefix (scenes.expected[2], "generate "))
      {
        RsChainHeader *header = (RsChainHeader *) scenes.buffer->data;
        g_autofree char *actual = NULL;

        header->n_frames = 1;
        header->n_codes = 0;
        rs_runtime_list_frames (scenes.runtime, scenes.walk, scenes.chain, scenes.builder, scenes.frames);
        g_assert_cmpuint (scenes.frames->len, ==, 1);
        actual = describe_frame (&scenes, 0);
        g_assert_cmpstr (actual, ==, "[Python code] :0 at 0");
      }
  scenes_finish (&scenes);
}

/* A program can write anything over its ring. */
static void
test_damaged_chains (gconstpointer python)
{
  Scenes scenes;

  for (scenes_start (&scenes, python); scenes_next (&scenes);)
    for (guint round = 0; round < 50; round++)
      {
        gsize size =
            round % 4 == 0 ? (gsize) g_test_rand_int_range (1, scenes.chain.size) : scenes.chain.size;
        g_autofree guint8 *bytes = g_memdup2 (scenes.chain.data, size);

        for (guint i = 0; i < round * 2; i++)
          bytes[g_test_rand_int_range (0, size)] = g_test_rand_int ();
        rs_runtime_list_frames (scenes.runtime, scenes.walk, (RsSlice){ bytes, size }, scenes.builder,
                                scenes.frames);
        for (guint i = 0; i < scenes.frames->len; i++)
          {
            g_assert_cmpuint (get_host (&scenes, i), <=, scenes.walk->n_frames);
            g_assert_cmpuint (get_host (&scenes, i), >=, i > 0 ? get_host (&scenes, i - 1) : 0);
          }
      }
  scenes_finish (&scenes);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  rs_test_add_for_each_python ("/cpython/names", test_names);
  rs_test_add_for_each_python ("/cpython/thread-names", test_thread_names);
  rs_test_add_for_each_python ("/cpython/places", test_places);
  rs_test_add_for_each_python ("/cpython/torn-chain", test_torn_chain);
  rs_test_add_for_each_python ("/cpython/damaged-chains", test_damaged_chains);
  return g_test_run ();
}
