/* Opening and saving files, whatever their format. */
#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "formats/io/rs-file-bytes.h"
#include "import-helpers.h"
#include "rs-test-command.h"
#include "rs-test-profiles.h"

#define TEXT "main;wörk 3\r\n"

static const RsSaveOptions processed = { RS_FORMAT_PROCESSED };

/* Takes @bytes. */
static GBytes *
gzip (GBytes *bytes, guint repeats)
{
  g_autoptr (GZlibCompressor) compressor = g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP, 6);
  g_autoptr (GOutputStream) memory = g_memory_output_stream_new_resizable ();
  g_autoptr (GOutputStream) stream = g_converter_output_stream_new (memory, G_CONVERTER (compressor));
  g_autoptr (GByteArray) members = g_byte_array_new ();
  GMemoryOutputStream *packed = G_MEMORY_OUTPUT_STREAM (memory);

  g_assert_true (g_output_stream_write_all (stream, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes),
                                            NULL, NULL, NULL));
  g_assert_true (g_output_stream_close (stream, NULL, NULL));
  g_bytes_unref (bytes);
  while (repeats-- > 0)
    g_byte_array_append (members, g_memory_output_stream_get_data (packed),
                         g_memory_output_stream_get_data_size (packed));
  return g_byte_array_free_to_bytes (g_steal_pointer (&members));
}

static GBytes *
encode (const char *text, const char *encoding)
{
  gsize size;
  char *data = g_convert (text, -1, encoding, "UTF-8", NULL, &size, NULL);

  return g_bytes_new_take (data, size);
}

/* These take @bytes. */
static void
assert_opens (GBytes *bytes, const char *stacks)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RsProfile) profile = rs_profile_load_bytes (bytes, NULL, &error);
  g_autofree char *described = NULL;

  g_assert_no_error (error);
  described = describe_stacks (profile, RS_WEIGHT_SAMPLES);
  g_assert_true (g_str_has_suffix (described, stacks));
  g_bytes_unref (bytes);
}

static void
assert_fails (GBytes *bytes, RsFormatError code, const char *part)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (rs_profile_load_bytes (bytes, NULL, &error));
  g_assert_error (error, RS_FORMAT_ERROR, (int) code);
  g_assert_nonnull (strstr (error->message, part));
  g_bytes_unref (bytes);
}

static void
test_wrappers (void)
{
  assert_opens (encode ("\ufeff" TEXT, "UTF-8"), "main;wörk 3");
  assert_opens (encode ("\ufeff" TEXT, "UTF-16LE"), "main;wörk 3");
  assert_opens (gzip (gzip (encode ("\ufeff" TEXT, "UTF-16BE"), 1), 1), "main;wörk 3");
  assert_opens (gzip (encode (TEXT, "UTF-8"), 4), "main;wörk 12");
}

/* @text in as many files as @n_files, or in one stream. */
static GBytes *
pack (const char *text, int filter, guint n_files)
{
  struct archive *archive = archive_write_new ();
  gsize room = strlen (text) * n_files + 4096, size = 0;
  char *packed = g_malloc (room);

  archive_write_set_format (archive, filter == ARCHIVE_FILTER_NONE ? ARCHIVE_FORMAT_ZIP : ARCHIVE_FORMAT_RAW);
  archive_write_add_filter (archive, filter);
  archive_write_open_memory (archive, packed, room, &size);
  for (guint i = 0; i < n_files; i++)
    {
      struct archive_entry *entry = archive_entry_new ();

      archive_entry_set_pathname (entry, "profile");
      archive_entry_set_filetype (entry, AE_IFREG);
      g_assert_cmpint (archive_write_header (archive, entry), ==, ARCHIVE_OK);
      archive_write_data (archive, text, strlen (text));
      archive_entry_free (entry);
    }
  archive_write_free (archive);
  return g_bytes_new_take (packed, size);
}

static void
test_other_packings (void)
{
  static const int filters[] = { ARCHIVE_FILTER_NONE, ARCHIVE_FILTER_ZSTD, ARCHIVE_FILTER_XZ,
                                 ARCHIVE_FILTER_BZIP2 };

  for (gsize i = 0; i < G_N_ELEMENTS (filters); i++)
    {
      g_autoptr (GBytes) whole = pack (TEXT, filters[i], 1);

      assert_opens (g_bytes_ref (whole), "main;wörk 3");
      assert_fails (g_bytes_new_from_bytes (whole, 0, 14), RS_FORMAT_ERROR_CORRUPT, "cut short");
    }
  assert_fails (pack (TEXT, ARCHIVE_FILTER_NONE, 2), RS_FORMAT_ERROR_FOREIGN, "several files");
}

static void
test_damaged_gzip (void)
{
  g_autoptr (GBytes) whole = gzip (encode (TEXT, "UTF-8"), 1);
  gsize size = g_bytes_get_size (whole);
  guint8 *changed = g_memdup2 (g_bytes_get_data (whole, NULL), size);

  for (gsize length = 2; length < size; length++)
    assert_fails (g_bytes_new_from_bytes (whole, 0, length), RS_FORMAT_ERROR_TRUNCATED,
                  "gzip data is truncated");
  changed[size - 6] ^= 1;
  assert_fails (g_bytes_new_take (changed, size), RS_FORMAT_ERROR_CORRUPT, "checksum");
}

static void
test_bombs (void)
{
  const gsize size = 4 << 20;
  char *spaces = g_strnfill (size, ' ');
  GBytes *nested = encode (TEXT, "UTF-8");

  assert_fails (gzip (g_bytes_new_take (g_malloc0 (size), size), 4000), RS_FORMAT_ERROR_FOREIGN,
                "Not a profile");
  spaces[0] = '{';
  spaces[1] = '"';
  assert_fails (gzip (g_bytes_new_take (spaces, size), 4000), RS_FORMAT_ERROR_LIMIT, "times its size");
  for (guint i = 0; i < 10; i++)
    nested = gzip (nested, 1);
  assert_fails (nested, RS_FORMAT_ERROR_LIMIT, "packed too many times");
}

static void
test_foreign (void)
{
  assert_refused ("", RS_FORMAT_ERROR_FOREIGN, "empty");
  assert_refused ("<html></html>", RS_FORMAT_ERROR_FOREIGN, "Not a profile");
  assert_refused ("PK\3\4", RS_FORMAT_ERROR_CORRUPT, "cut short");
  assert_refused ("\177ELF", RS_FORMAT_ERROR_FOREIGN, "It is a program");
  assert_refused ("{'shared':{},'profiles':[]}", RS_FORMAT_ERROR_FOREIGN, "speedscope");
  assert_refused ("read(3) = 832\nclose(3) = 0\n+++ exited +++\n", RS_FORMAT_ERROR_FOREIGN, "Not a profile");
  assert_refused ("{'name': 'a package'}", RS_FORMAT_ERROR_FOREIGN, "It is JSON, but");
  assert_refused ("{'meta': {'title': 'a page'}}", RS_FORMAT_ERROR_FOREIGN, "not a Gecko profile");
  assert_refused ("{'name': 'a pack", RS_FORMAT_ERROR_TRUNCATED, "truncated");
}

static void
test_messages_name_the_file (void)
{
  const char *path = rs_test_scratch_path ("odd name.json");
  g_autoptr (GError) missing = NULL, cut = NULL;

  g_assert_null (rs_profile_load (path, NULL, &missing));
  g_assert_error (missing, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);
  g_assert_true (g_str_has_prefix (missing->message, path));
  g_assert_true (g_file_set_contents (path, "{\"meta\":\n{", -1, NULL));
  g_assert_null (rs_profile_load (path, NULL, &cut));
  g_assert_nonnull (strstr (cut->message, "odd name.json: Line 2, column 2: The JSON is truncated"));
}

static RsProfile *
generate_large (void)
{
  return rs_test_profile_generate (&(RsTestShape){ 1, 4, 100, 1000, 20, 60000, 30000 });
}

/* Large JSON is parsed while it is unpacked, and the text of threads that were read is dropped. */
static void
test_parsed_while_unpacked (void)
{
  const char *path = rs_test_scratch_path ("streamed.json.gz");
  g_autoptr (RsProfile) profile =
      rs_test_profile_generate (&(RsTestShape){ 2, 12, 100, 1000, 20, 120000, 60000 });
  static const RsFormat formats[] = { RS_FORMAT_GECKO, RS_FORMAT_PROCESSED, RS_FORMAT_CHROME };

  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    {
      g_autoptr (RsProfile) plain = save_and_load (profile, formats[i], 0), streamed = NULL;
      g_autoptr (GBytes) expected = write_bytes (plain, RS_FORMAT_CAPTURE, 0), actual = NULL;
      g_autoptr (GError) error = NULL;
      GStatBuf status;

      g_assert_true (rs_profile_save (profile, path, &(RsSaveOptions){ formats[i] }, NULL));
      streamed = rs_profile_load (path, NULL, &error);
      g_assert_no_error (error);
      actual = write_bytes (streamed, RS_FORMAT_CAPTURE, 0);
      g_assert_true (g_bytes_equal (actual, expected));

      g_assert_no_errno (g_stat (path, &status));
      g_assert_no_errno (truncate (path, status.st_size - 100));
      g_assert_null (rs_profile_load (path, NULL, &error));
      g_assert_nonnull (strstr (error->message, "gzip data is truncated"));
    }
}

typedef struct
{
  GCancellable *cancellable;
  double fraction, cancel_at;
  guint n_reports;
} Watch;

static void
watch_progress (double fraction, gpointer user_data)
{
  Watch *watch = user_data;

  g_assert_cmpfloat (fraction, >=, watch->fraction);
  watch->fraction = fraction;
  watch->n_reports++;
  if (fraction > watch->cancel_at)
    g_cancellable_cancel (watch->cancellable);
}

static void
test_progress (gconstpointer name)
{
  const char *path = rs_test_scratch_path (name);
  g_autoptr (RsProfile) profile = generate_large (), loaded = NULL;
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;
  Watch watch = { cancellable, .cancel_at = 1 };
  RsLoadOptions options = { cancellable, watch_progress, &watch };

  g_assert_true (rs_profile_save (profile, path, &processed, NULL));
  loaded = rs_profile_load (path, &options, NULL);
  g_assert_cmpuint (loaded->threads[3]->samples.rows.length, ==, profile->threads[3]->samples.rows.length);
  g_assert_cmpfloat (watch.fraction, ==, 1);
  g_assert_cmpuint (watch.n_reports, >, 2);

  watch = (Watch){ cancellable };
  g_assert_null (rs_profile_load (path, &options, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_assert_cmpuint (watch.n_reports, ==, 1);
}

static void
empty_file (double fraction, gpointer path)
{
  g_assert_no_errno (truncate (path, 0));
}

static void
test_emptied_while_read (void)
{
  static const char *const names[] = { "large.json", "large.json.gz", "large.trace", "large.ringside" };
  g_autoptr (RsProfile) profile =
      rs_test_profile_generate (&(RsTestShape){ 1, 4, 100, 1000, 20, 150000, 60000 });

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      const char *path = rs_test_scratch_path (names[i]);
      g_autoptr (GError) error = NULL;

      g_assert_true (rs_profile_save (profile, path, &(RsSaveOptions){ rs_format_for_path (path) }, NULL));
      g_assert_null (rs_profile_load (path, &(RsLoadOptions){ NULL, empty_file, (gpointer) path }, &error));
      g_assert_nonnull (strstr (error->message, "changed while it was being read"));
    }
}

/* The NUL after a mapped file then lies on a page of its own. */
static void
test_whole_pages (void)
{
  const char *path = rs_test_scratch_path ("padded");
  g_autofree char *text = g_strdup_printf ("%-*s", (int) (2 * RS_FILE_BYTES_HEAD_SIZE),
                                           "{\"meta\":{\"version\":31},\"threads\":[]}");
  g_autoptr (RsProfile) profile = NULL;

  g_assert_true (g_file_set_contents (path, text, -1, NULL));
  profile = rs_profile_load (path, NULL, NULL);
  g_assert_nonnull (profile);
}

static void
test_pipe (void)
{
  const char *path = rs_test_scratch_path ("saved.json.gz");
  g_autoptr (RsProfile) profile = rs_test_profile_from_text ("a;b a;b");
  g_auto (RsTestRun) run = { 0 };

  g_assert_true (rs_profile_save (profile, path, &processed, NULL));
  run = rs_test_run ((const char *[]){
      "sh", "-c", "gzip -t \"$1\" && cat \"$1\" | \"$0\" report - --format folded --weight samples",
      g_getenv ("RINGSIDE_TEST_COMMAND"), path, NULL });
  g_assert_cmpstr (run.out, ==, "main;a;b 2\n");
}

static void
assert_only_file (const char *path, const char *contents)
{
  g_autofree char *folder = g_path_get_dirname (path), *text = NULL;
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  const char *name;

  while ((name = g_dir_read_name (dir)) != NULL)
    g_assert_false (g_str_has_prefix (name, ".ringside"));
  g_file_get_contents (path, &text, NULL, NULL);
  g_assert_cmpstr (text, ==, contents);
}

static void
test_failed_save (void)
{
  const char *path = rs_test_scratch_path ("old.json");
  g_autoptr (RsProfile) profile = generate_large ();
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;
  struct rlimit limit;

  g_cancellable_cancel (cancellable);
  g_assert_false (
      rs_profile_save (profile, path, &(RsSaveOptions){ RS_FORMAT_GECKO, .cancellable = cancellable }, NULL));
  assert_only_file (path, NULL);

  g_assert_true (g_file_set_contents (path, "old", -1, NULL));
  signal (SIGXFSZ, SIG_IGN);
  getrlimit (RLIMIT_FSIZE, &limit);
  setrlimit (RLIMIT_FSIZE, &(struct rlimit){ 500000, limit.rlim_max });
  g_assert_false (rs_profile_save (profile, path, &processed, &error));
  setrlimit (RLIMIT_FSIZE, &limit);
  g_assert_nonnull (strstr (error->message, "old.json"));
  assert_only_file (path, "old");
}

static void
test_killed_save (void)
{
  const char *path = rs_test_scratch_path ("killed.json");
  g_autoptr (RsProfile) profile = generate_large ();
  int status, probe = open (rs_test_scratch_path ("."), O_TMPFILE | O_WRONLY, 0600);
  pid_t child;

  if (probe < 0)
    {
      g_test_skip ("This file system has no unnamed files");
      return;
    }
  close (probe);
  child = fork ();
  if (child == 0)
    {
      signal (SIGXFSZ, _exit);
      setrlimit (RLIMIT_FSIZE, &(struct rlimit){ 1000, 1000 });
      _exit (rs_profile_save (profile, path, &processed, NULL));
    }
  g_assert_cmpint (waitpid (child, &status, 0), ==, child);
  g_assert_cmpint (WEXITSTATUS (status), ==, SIGXFSZ);
  assert_only_file (path, NULL);
}

static void
test_modes_and_links (void)
{
  const char *path = rs_test_scratch_path ("saved.json"), *link = rs_test_scratch_path ("link.json");
  g_autoptr (RsProfile) profile = rs_test_profile_from_text ("a;b");
  GStatBuf status;

  g_assert_true (rs_profile_save (profile, path, &processed, NULL));
  g_assert_no_errno (g_stat (path, &status));
  g_assert_cmpuint (status.st_mode & 0777, ==, 0600);

  g_assert_no_errno (g_chmod (path, 0640));
  g_assert_no_errno (symlink (path, link));
  g_assert_true (
      rs_profile_save (profile, link, &(RsSaveOptions){ RS_FORMAT_FOLDED, RS_WEIGHT_SAMPLES }, NULL));
  assert_only_file (path, "main;a;b 1\n");
  g_assert_no_errno (g_stat (path, &status));
  g_assert_cmpuint (status.st_mode & 0777, ==, 0640);
  g_assert_no_errno (g_unlink (link));
}

static void
test_names (void)
{
  g_assert_cmpint (rs_format_for_path ("a.JSON.gz"), ==, RS_FORMAT_PROCESSED);
  g_assert_cmpint (rs_format_for_path ("a.trace.json"), ==, RS_FORMAT_CHROME);
  g_assert_cmpint (rs_format_for_path ("a.pb.gz"), ==, RS_FORMAT_PPROF);
  g_assert_cmpint (rs_format_for_path ("a.json/b"), ==, RS_FORMAT_CAPTURE);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/load/wrappers", test_wrappers);
  g_test_add_func ("/load/other-packings", test_other_packings);
  g_test_add_func ("/load/parsed-while-unpacked", test_parsed_while_unpacked);
  g_test_add_func ("/load/damaged-gzip", test_damaged_gzip);
  g_test_add_func ("/load/bombs", test_bombs);
  g_test_add_func ("/load/foreign", test_foreign);
  g_test_add_func ("/load/messages", test_messages_name_the_file);
  g_test_add_data_func ("/load/progress/plain", "large.json", test_progress);
  g_test_add_data_func ("/load/progress/gzip", "large.json.gz", test_progress);
  g_test_add_func ("/load/whole-pages", test_whole_pages);
  g_test_add_func ("/load/emptied-while-read", test_emptied_while_read);
  g_test_add_func ("/load/pipe", test_pipe);
  g_test_add_func ("/save/failure", test_failed_save);
  g_test_add_func ("/save/killed", test_killed_save);
  g_test_add_func ("/save/modes-and-links", test_modes_and_links);
  g_test_add_func ("/save/names", test_names);
  return g_test_run ();
}
