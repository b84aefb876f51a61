#include "rs-fixture.h"
#include "rs-test-profiles.h"
#include "symbols/rs-build-id.h"
#include "symbols/rs-download.h"
#include "symbols/rs-dwarf.h"
#include "symbols/rs-symbolicate.h"

#define BUILD_ID "00112233445566778899aabbccddeeff01234567"
#define BUILD "gcc -O2 -g -shared -fPIC -Wl,--build-id=0x" BUILD_ID " $SRC/library.c -o lib.so; "
#define NAMED "main;hidden_host:303;inlined_middle:203;inlined_leaf:103;callee"
#define UNNAMED "main;0x0;callee"

/* One sample and one marker, with the library's frame in the middle of their stack. */
static RsProfile *
make_profile (const char *code_id, const char *breakpad_id)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  RsThread *thread = rs_builder_get_thread (
      builder, rs_builder_add_thread (builder, rs_builder_add_process (builder, 0, 0), 0, 0));
  RsLib lib = { .name = rs_builder_intern_string (builder, "lib.so", -1),
                .path = rs_builder_intern_string (builder, rs_test_scratch_path ("lib.so"), -1),
                .code_id = rs_builder_intern_string (builder, code_id, -1),
                .breakpad_id = rs_builder_intern_string (builder, breakpad_id, -1) };
  RsFunc func = { rs_builder_intern_string (builder, "0x0", -1), rs_builder_intern_lib (builder, &lib),
                  .flags = RS_FUNC_UNNAMED };
  RsFrame frame = RS_FRAME_INIT (rs_builder_intern_func (builder, &func));
  RsMarker marker = RS_MARKER_INIT (func.name);

  frame.address = rs_fixture_find_place ("lib.so", "place_in_host");
  marker.stack = rs_builder_intern_stack (builder, rs_test_intern_stack (builder, "main"),
                                          rs_builder_intern_frame (builder, &frame));
  marker.stack = rs_builder_intern_stack (
      builder, marker.stack,
      rs_builder_intern_label (builder, rs_builder_intern_string (builder, "callee", -1), RS_NONE));
  rs_thread_add_sample (thread, &(RsSample){ .stack = marker.stack, .weight = 1 });
  rs_thread_add_marker (thread, &marker);
  return rs_builder_finish (builder, NULL);
}

static void
assert_stack (const RsProfile *profile, const char *expected)
{
  g_autofree char *stack = rs_fixture_format_stack (profile, profile->threads[0]->samples.stack[0]);

  g_assert_cmpstr (stack, ==, expected);
  g_assert_cmpuint (profile->threads[0]->markers.stack[0], ==, profile->threads[0]->samples.stack[0]);
}

static void
assert_result (const RsProfile *profile, const RsSymbolOptions *options, const char *expected)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RsProfile) result = rs_profile_symbolicate (profile, options, NULL, &error);

  g_assert_no_error (error);
  assert_stack (result, expected);
  assert_stack (profile, UNNAMED);
  g_assert_cmpint (rs_profile_needs_symbols (result), ==, g_str_equal (expected, UNNAMED));
}

static void
test_matching (void)
{
  static const char *const cases[][3] = {
    { BUILD_ID, "", NAMED },
    { "", "33221100554477668899AABBCCDDEEFF0", NAMED },
    { "00112233445566778899aabbccddeeff76543210", "33221100554477668899AABBCCDDEEFF0", UNNAMED },
    { "", "", UNNAMED },
    { "../../lib.so", "", UNNAMED },
  };

  rs_fixture_run (BUILD);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (RsProfile) profile = make_profile (cases[i][0], cases[i][1]);

      assert_result (profile, NULL, cases[i][2]);
    }
}

static void
test_folders (void)
{
  g_autoptr (RsProfile) profile = NULL;

  rs_fixture_run (BUILD);
  profile = make_profile (BUILD_ID, "");
  rs_fixture_run (
      "id=" BUILD_ID "; mkdir -p flat tree/.build-id/00; cp lib.so flat; "
      "objcopy --only-keep-debug lib.so tree/.build-id/00/${id#00}.debug; rm lib.so; mkfifo lib.so");
  assert_result (profile, NULL, UNNAMED);
  assert_result (profile, &(RsSymbolOptions){ (const char *[]){ rs_test_scratch_path ("flat"), NULL } },
                 NAMED);
  assert_result (profile, &(RsSymbolOptions){ (const char *[]){ rs_test_scratch_path ("tree"), NULL } },
                 NAMED);
}

static void
test_download (void)
{
  g_autofree char *url = g_filename_to_uri (rs_test_scratch_path ("server"), NULL, NULL);
  g_autoptr (RsDownloader) downloader = NULL;
  g_autoptr (RsProfile) profile = NULL;
  g_autoptr (GError) error = NULL;

  rs_fixture_run (BUILD);
  profile = make_profile (BUILD_ID, "");
  rs_fixture_run ("mkdir -p server/buildid/" BUILD_ID "; mv lib.so server/buildid/" BUILD_ID "/debuginfo");
  g_assert_null (rs_profile_symbolicate (profile, &(RsSymbolOptions){ .download = TRUE }, NULL, &error));
  g_assert_nonnull (strstr (error->message, "DEBUGINFOD_URLS"));

  g_setenv ("DEBUGINFOD_URLS", url, TRUE);
  g_setenv ("DEBUGINFOD_CACHE_PATH", rs_test_scratch_path ("cache"), TRUE);
  downloader = rs_downloader_new (NULL, NULL);
  if (downloader == NULL)
    {
      g_test_skip ("libdebuginfod is not installed, or is elfutils' dummy");
      return;
    }
  assert_result (profile, NULL, UNNAMED);
  assert_result (profile, &(RsSymbolOptions){ .download = TRUE }, NAMED);
  assert_result (profile, NULL, NAMED);
  g_unsetenv ("DEBUGINFOD_URLS");
}

/* So many are shared out among threads. */
static void
test_many_addresses (void)
{
  g_autoptr (RsModuleCache) cache = rs_module_cache_new ();
  g_autoptr (RsModuleCache) other_cache = rs_module_cache_new ();
  RsModule *module = rs_module_cache_open (cache, "/proc/self/exe");
  RsDwarf *prefetched = rs_module_get_dwarf (module);
  RsDwarf *plain = rs_module_get_dwarf (rs_module_cache_open (other_cache, "/proc/self/exe"));
  const Elf64_Shdr *text = rs_elf_find_section (rs_module_get_elf (module), ".text");
  guint64 addresses[2000];
  guint n_lines = 0;

  if (plain == NULL)
    {
      g_test_skip ("This test was built without debug data");
      return;
    }
  for (gsize i = 0; i < G_N_ELEMENTS (addresses); i++)
    addresses[i] = text->sh_addr + text->sh_size * i / G_N_ELEMENTS (addresses);
  rs_dwarf_prefetch (prefetched, addresses, G_N_ELEMENTS (addresses), NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (addresses); i++)
    {
      g_autoptr (GArray) ours = g_array_new (FALSE, FALSE, sizeof (RsSourceFrame));
      g_autoptr (GArray) expected = g_array_copy (ours);

      rs_dwarf_describe (prefetched, addresses[i], ours);
      rs_dwarf_describe (plain, addresses[i], expected);
      g_assert_cmpuint (ours->len, ==, expected->len);
      for (guint depth = 0; depth < ours->len; depth++)
        {
          const RsSourceFrame *frame = &g_array_index (ours, RsSourceFrame, depth);

          g_assert_cmpstr (frame->symbol, ==, g_array_index (expected, RsSourceFrame, depth).symbol);
          g_assert_cmpuint (frame->line, ==, g_array_index (expected, RsSourceFrame, depth).line);
          n_lines += frame->line > 0;
        }
    }
  g_assert_cmpuint (n_lines, >, 100);
}

static void
test_cancel (void)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (RsProfile) profile = NULL;
  g_autoptr (GError) error = NULL;

  rs_fixture_run (BUILD);
  profile = make_profile (BUILD_ID, "");
  g_cancellable_cancel (cancellable);
  g_assert_null (rs_profile_symbolicate (profile, NULL, cancellable, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

int
main (int argc, char **argv)
{
  g_unsetenv ("DEBUGINFOD_URLS");
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/symbolicate/matching", test_matching);
  g_test_add_func ("/symbolicate/folders", test_folders);
  g_test_add_func ("/symbolicate/download", test_download);
  g_test_add_func ("/symbolicate/many-addresses", test_many_addresses);
  g_test_add_func ("/symbolicate/cancel", test_cancel);
  return g_test_run ();
}
