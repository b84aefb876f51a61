/* Tells formats apart by their content: by a signature, by a key of a JSON object, or by the look of text. */
#include "formats/rs-load.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/stat.h>

#include "formats/chrome/rs-chrome-reader.h"
#include "formats/chrome/rs-v8-profile.h"
#include "formats/gecko/rs-gecko.h"
#include "formats/io/rs-file-bytes.h"
#include "formats/io/rs-json.h"
#include "formats/perf/rs-perf-script.h"
#include "formats/pprof/rs-pprof.h"
#include "formats/rs-readers.h"
#include "formats/text/rs-folded-reader.h"

/* A gzipped file with a byte-order mark, gzipped again by a browser, has three wrappers. */
#define MAX_WRAPPERS 4
/* The share of the progress that unpacking takes. */
#define UNPACKING_SHARE 0.25

typedef struct
{
  RsInput input;
  GBytes *bytes; /* Owns input.data. */
  gsize max_unpacked;
} Loader;

static gboolean
refuse (const char *reason, GError **error)
{
  g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_FOREIGN, reason);
  return FALSE;
}

static gboolean
refuse_unknown (gsize size, GError **error)
{
  return refuse (size == 0 ? _ ("The file is empty") : _ ("Not a profile in any format that Ringside reads"),
                 error);
}

static gboolean
refuse_speedscope (RsInput *input, RsBuilder *builder, GError **error)
{
  return refuse (
      _ ("Ringside does not read speedscope’s format. Have the tool write folded stacks or a Chrome trace"),
      error);
}

/* Replaces the loader's input by what it wraps. */
typedef gboolean (*UnwrapFunc) (Loader *loader, GError **error);

static gboolean unwrap_gzip (Loader *loader, GError **error);
static gboolean unwrap_utf8 (Loader *loader, GError **error);
static gboolean unwrap_utf16 (Loader *loader, GError **error);

typedef struct
{
  const char *magic;
  gsize length;
  UnwrapFunc unwrap;
  const char *refusal; /* The error for a kind of file that we recognise and do not read. */
} Signature;

#define MAGIC(bytes) bytes, sizeof (bytes) - 1
#define OTHERWISE_PACKED N_ ("It is packed, but not with gzip. Unpack it first")

static const Signature signatures[] = {
  { MAGIC ("\x1f\x8b"), .unwrap = unwrap_gzip },
  { MAGIC ("\xef\xbb\xbf"), .unwrap = unwrap_utf8 },
  { MAGIC ("\xff\xfe"), .unwrap = unwrap_utf16 },
  { MAGIC ("\xfe\xff"), .unwrap = unwrap_utf16 },
  { MAGIC ("\x28\xb5\x2f\xfd"), .refusal = OTHERWISE_PACKED },
  { MAGIC ("\xfd\x37zXZ\0"), .refusal = OTHERWISE_PACKED },
  { MAGIC ("BZh91AY&SY"), .refusal = OTHERWISE_PACKED },
  { MAGIC ("PK\3\4"), .refusal = OTHERWISE_PACKED },
  { MAGIC ("\177ELF"), .refusal = N_ ("It is a program, not a profile. To record it, use “ringside run”") },
  { NULL },
};

/* The first of these keys in the top object decides; a member "profile" is looked into. */
static const struct
{
  const char *key;
  RsReadFunc read;
} json_readers[] = {
  { "meta", rs_gecko_read },         { "libs", rs_gecko_read },
  { "threads", rs_gecko_read },      { "processes", rs_gecko_read },
  { "traceEvents", rs_chrome_read }, { "stackFrames", rs_chrome_read },
  { "nodes", rs_cpuprofile_read },   { "head", rs_cpuprofile_read },
  { "profiles", refuse_speedscope }, { NULL },
};

/* Tried in order on the head of what is not JSON. */
static const struct
{
  gboolean (*sniff) (const char *data, gsize size);
  RsReadFunc read;
} sniffers[] = {
  { rs_pprof_sniff, rs_pprof_read },
  { rs_perf_script_sniff, rs_perf_script_read },
  { rs_folded_sniff, rs_folded_read },
  { NULL },
};

static const Signature *
find_signature (const char *data, gsize size)
{
  for (const Signature *row = signatures; row->magic != NULL; row++)
    if (size >= row->length && memcmp (data, row->magic, row->length) == 0)
      return row;
  return NULL;
}

static RsReadFunc
find_json_reader (RsText key)
{
  for (guint i = 0; json_readers[i].key != NULL; i++)
    if (rs_text_is (key, json_readers[i].key))
      return json_readers[i].read;
  return NULL;
}

static RsReadFunc
sniff_text (const char *data, gsize size)
{
  for (guint i = 0; sniffers[i].sniff != NULL; i++)
    if (sniffers[i].sniff (data, MIN (size, RS_FILE_BYTES_HEAD_SIZE)))
      return sniffers[i].read;
  return NULL;
}

/* A folded stack may begin with a bracket too, as in "[unknown];main 1". */
static gboolean
starts_like_json (const char *data)
{
  static const char space[] = " \t\r\n";
  const char *first = data + strspn (data, space);
  const char *second = *first != '\0' ? first + 1 + strspn (first + 1, space) : first;

  return (*first == '{' && strchr ("\"}", *second) != NULL)
         || (*first == '[' && strchr ("{]", *second) != NULL);
}

static gboolean
check_head (const char *data, gsize size, GError **error)
{
  const Signature *signature = find_signature (data, size);

  if (signature != NULL)
    return signature->refusal == NULL || refuse (_ (signature->refusal), error);
  return rs_readers_find (data, MIN (size, RS_FILE_BYTES_HEAD_SIZE)) != NULL || starts_like_json (data)
         || sniff_text (data, size) != NULL || refuse_unknown (size, error);
}

static RsReadFunc
sniff_members (RsJson *json, gboolean nested)
{
  RsReadFunc read = NULL;
  RsText key;

  rs_json_enter_object (json);
  while (read == NULL && rs_json_next_member (json, &key))
    if (!nested && rs_text_is (key, "profile") && rs_json_peek (json) == RS_JSON_OBJECT)
      read = sniff_members (json, TRUE);
    else if ((read = find_json_reader (key)) == NULL)
      rs_json_skip (json);
  return read;
}

static RsReadFunc
sniff_json (const RsInput *input, GError **error)
{
  RsInput quiet = *input;
  g_auto (RsJson) json;
  RsReadFunc read;

  quiet.options.progress = NULL;
  rs_json_init_input (&json, &quiet);
  read = rs_json_peek (&json) == RS_JSON_ARRAY ? rs_chrome_read : sniff_members (&json, FALSE);
  if (read == NULL && rs_json_check (&json, error))
    refuse (_ ("It is JSON, but not a profile in any format that Ringside reads"), error);
  return read;
}

static gboolean
replace_bytes (Loader *loader, GBytes *bytes)
{
  if (bytes == NULL)
    return FALSE;
  g_bytes_unref (loader->bytes);
  loader->bytes = bytes;
  loader->input = (RsInput){ .options = loader->input.options, .progress_from = loader->input.progress_from };
  loader->input.data = g_bytes_get_data (bytes, &loader->input.size);
  return TRUE;
}

static void
report_unpacking (double fraction, gpointer user_data)
{
  const RsLoadOptions *options = user_data;

  options->progress (fraction * UNPACKING_SHARE, options->user_data);
}

static gboolean
unwrap_gzip (Loader *loader, GError **error)
{
  RsInput packed = loader->input;

  if (packed.options.progress != NULL)
    packed.options.progress = packed.progress_from == 0 ? report_unpacking : NULL;
  packed.options.user_data = &loader->input.options;
  loader->input.progress_from = UNPACKING_SHARE;
  return replace_bytes (loader, rs_file_bytes_gunzip (&packed, loader->max_unpacked, check_head, error));
}

static gboolean
unwrap_utf8 (Loader *loader, GError **error)
{
  loader->input.data += 3;
  loader->input.size -= 3;
  loader->input.path = NULL;
  return TRUE;
}

static gboolean
unwrap_utf16 (Loader *loader, GError **error)
{
  gsize size;
  char *text = g_convert (loader->input.data, loader->input.size, "UTF-8", "UTF-16", NULL, &size, error);

  g_prefix_error_literal (error, _ ("It is marked as UTF-16: "));
  return text != NULL && replace_bytes (loader, g_bytes_new_take (text, size));
}

static RsReadFunc
choose_reader (Loader *loader, GError **error)
{
  const RsInput *input = &loader->input;
  const Signature *signature;
  RsReadFunc read;

  for (guint n_wrappers = 0; (signature = find_signature (input->data, input->size)) != NULL; n_wrappers++)
    {
      if (n_wrappers == MAX_WRAPPERS)
        {
          g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
                               _ ("It is packed too many times over"));
          return NULL;
        }
      if (!(signature->refusal != NULL ? refuse (_ (signature->refusal), error)
                                       : signature->unwrap (loader, error)))
        return NULL;
    }
  if ((read = rs_readers_find (input->data, MIN (input->size, RS_FILE_BYTES_HEAD_SIZE))) != NULL)
    return read;
  if (starts_like_json (input->data))
    return sniff_json (input, error);
  if ((read = sniff_text (input->data, input->size)) == NULL)
    refuse_unknown (input->size, error);
  return read;
}

/* Takes @bytes. @input has all but the data. */
static RsProfile *
load (GBytes *bytes, RsInput input, GError **error)
{
  Loader loader = { input, bytes,
                    MAX (RS_FILE_BYTES_FREE_SIZE, g_bytes_get_size (bytes) * RS_FILE_BYTES_MAX_RATIO) };
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  RsReadFunc read;
  gboolean done;

  loader.input.data = g_bytes_get_data (bytes, &loader.input.size);
  done = (read = choose_reader (&loader, error)) != NULL && read (&loader.input, builder, error)
         && rs_input_poll (&loader.input, loader.input.size, error);
  g_bytes_unref (loader.bytes);
  return done ? rs_builder_finish (builder, error) : NULL;
}

RsProfile *
rs_profile_load_bytes (GBytes *bytes, const RsLoadOptions *options, GError **error)
{
  gsize size = g_bytes_get_size (bytes);
  char *copy = g_malloc (size + 1);

  if (size > 0)
    memcpy (copy, g_bytes_get_data (bytes, NULL), size);
  copy[size] = '\0';
  return load (g_bytes_new_take (copy, size),
               (RsInput){ .options = options ? *options : (RsLoadOptions){ 0 } }, error);
}

/* A file that only grew may be a capture that is still being recorded. */
static gboolean
was_rewritten (int fd, const struct stat *before, gboolean was_read)
{
  struct stat after;

  if (fstat (fd, &after) != 0 || (was_read && after.st_size > before->st_size))
    return FALSE;
  return after.st_size != before->st_size
         || memcmp (&after.st_mtim, &before->st_mtim, sizeof after.st_mtim) != 0;
}

static RsProfile *
load_file (int fd, const struct stat *status, RsInput input, GError **error)
{
  gboolean is_file = S_ISREG (status->st_mode) && status->st_size > 0 && lseek (fd, 0, SEEK_CUR) == 0;
  g_autoptr (RsProfile) profile = NULL;
  GBytes *bytes;

  input.path = is_file ? input.path : NULL;
  input.mapped = is_file && (gsize) status->st_size > RS_FILE_BYTES_HEAD_SIZE;
  bytes = input.mapped ? rs_file_bytes_map (fd, status->st_size, error)
                       : rs_file_bytes_read (fd, check_head, input.options.cancellable, error);
  profile = bytes != NULL ? load (bytes, input, error) : NULL;
  if (!is_file || g_cancellable_is_cancelled (input.options.cancellable)
      || !was_rewritten (fd, status, profile != NULL))
    return g_steal_pointer (&profile);
  g_clear_error (error);
  g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_TRUNCATED,
                       _ ("The file was changed while it was being read. Open it again"));
  return NULL;
}

RsProfile *
rs_profile_load (const char *path, const RsLoadOptions *options, GError **error)
{
  gboolean is_stdin = g_str_equal (path, "-");
  RsInput input = { .path = is_stdin ? NULL : path,
                    .options = options != NULL ? *options : (RsLoadOptions){ 0 } };
  g_autofree char *name = is_stdin ? g_strdup (_ ("Standard input")) : g_filename_display_name (path);
  int fd = is_stdin ? dup (STDIN_FILENO) : open (path, O_RDONLY | O_CLOEXEC);
  RsProfile *profile = NULL;
  struct stat status;

  if (fd < 0 || fstat (fd, &status) != 0)
    rs_fail_with_errno (error);
  else if (S_ISDIR (status.st_mode))
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_IS_DIRECTORY, _ ("It is a folder, not a profile"));
  else
    profile = load_file (fd, &status, input, error);
  if (fd >= 0)
    close (fd);
  if (profile == NULL)
    g_prefix_error (error, "%s: ", name);
  return profile;
}
