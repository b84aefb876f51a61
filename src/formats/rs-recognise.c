#include "formats/rs-recognise.h"

#include <glib/gi18n-lib.h>

#include "formats/chrome/rs-chrome-reader.h"
#include "formats/chrome/rs-v8-profile.h"
#include "formats/dhat/rs-dhat.h"
#include "formats/gecko/rs-gecko.h"
#include "formats/io/rs-file-bytes.h"
#include "formats/io/rs-foreign.h"
#include "formats/perf/rs-perf-script.h"
#include "formats/pprof/rs-pprof.h"
#include "formats/rs-readers.h"
#include "formats/speedscope/rs-speedscope.h"
#include "formats/text/rs-folded-reader.h"

/* The first of these keys in the top object decides; a member "profile" is looked into. */
static const struct
{
  const char *key;
  RsReadFunc read;
} json_readers[] = {
  { "meta", rs_gecko_read },           { "libs", rs_gecko_read },         { "threads", rs_gecko_read },
  { "processes", rs_gecko_read },      { "traceEvents", rs_chrome_read }, { "stackFrames", rs_chrome_read },
  { "nodes", rs_cpuprofile_read },     { "head", rs_cpuprofile_read },    { "profiles", rs_speedscope_read },
  { "dhatFileVersion", rs_dhat_read }, { "pps", rs_dhat_read },
};

static RsReadFunc
refuse (const char *reason, GError **error)
{
  g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_FOREIGN, reason);
  return NULL;
}

static const char *
pass_space (const char *at)
{
  return at + strspn (at, " \t\r\n");
}

/* A folded stack may begin with brackets too, as in "[unknown];main 1", "[];main 1" and "[{closure}] 1". */
gboolean
rs_recognise_json (const char *data, gsize size)
{
  const char *first = pass_space (data), *second;

  if ((*first != '{' && *first != '[') || rs_readers_find (data, MIN (size, RS_FILE_BYTES_HEAD_SIZE)) != NULL)
    return FALSE;
  second = pass_space (first + 1);
  if (*first == '[' && *second == '{')
    return strchr ("\"}", *pass_space (second + 1)) != NULL;
  if (*second == (*first == '[' ? ']' : '}'))
    return *pass_space (second + 1) == '\0';
  return *second == '\0' || (*first == '{' && *second == '"');
}

static RsReadFunc
find_json_reader (RsText key)
{
  for (guint i = 0; i < G_N_ELEMENTS (json_readers); i++)
    if (rs_text_is (key, json_readers[i].key))
      return json_readers[i].read;
  return NULL;
}

static RsReadFunc
sniff_members (RsJson *json, gboolean nested)
{
  RsReadFunc read = NULL;
  RsText key;

  rs_json_enter_object (json);
  while (read == NULL && rs_json_next_member (json, &key) && rs_foreign_check_key (key, &json->error))
    if (!nested && rs_text_is (key, "profile") && rs_json_peek (json) == RS_JSON_OBJECT)
      {
        read = sniff_members (json, TRUE);
        if (rs_json_failed (json))
          break;
      }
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

/* The surer a sign, the earlier it is tried. Almost any line may end in a number, so folded stacks are last.
 */
static RsReadFunc
sniff_other (const char *data, gsize size, GError **error)
{
  RsReadFunc read;

  size = MIN (size, RS_FILE_BYTES_HEAD_SIZE);
  if ((read = rs_readers_find (data, size)) != NULL)
    return read;
  if (rs_pprof_sniff (data, size))
    return rs_pprof_read;
  if (strncmp (data, "\177ELF", 4) == 0)
    return refuse (_ ("It is a program, not a profile. To record it, use “ringside run”"), error);
  if (!rs_foreign_check_head (data, size, error))
    return NULL;
  if (rs_perf_script_sniff (data, size))
    return rs_perf_script_read;
  if (rs_folded_sniff (data, size))
    return rs_folded_read;
  return refuse (size == 0 ? _ ("The file is empty") : _ ("Not a profile in any format that Ringside reads"),
                 error);
}

gboolean
rs_recognise_head (const char *data, gsize size, GError **error)
{
  return rs_recognise_json (data, size) || sniff_other (data, size, error) != NULL;
}

RsReadFunc
rs_recognise (const RsInput *input, GError **error)
{
  if (input->unpacking != NULL || rs_recognise_json (input->data, input->size))
    return sniff_json (input, error);
  return sniff_other (input->data, input->size, error);
}
