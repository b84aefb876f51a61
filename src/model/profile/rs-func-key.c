#include "model/profile/rs-func-key.h"

#include <string.h>

/* How much of a key must agree, from the most to the least. */
typedef enum
{
  MATCH_EXACT,
  MATCH_MOVED,   /* In its file. */
  MATCH_REBUILT, /* With another suffix from the compiler. */
  MATCH_NAME,    /* Only if no other function has that name. */
  N_MATCHES,
} Match;

/* In the tables of wanted keys, beside 1 + a function. */
#define NOT_FOUND NULL
#define AMBIGUOUS GUINT_TO_POINTER (RS_NONE)

gboolean
rs_is_clone_suffix (const char *suffix)
{
  static const char *const numbered[] = { ".cold.",     ".constprop.", ".isra.",  ".llvm.",
                                          ".lto_priv.", ".part.",      ".__uniq." };

  /* Most need their number, since in Go's names "main.part" is a function. */
  for (gsize i = 0; i < G_N_ELEMENTS (numbered); i++)
    if (g_str_has_prefix (suffix, numbered[i]) && g_ascii_isdigit (suffix[strlen (numbered[i])]))
      return TRUE;
  return g_str_equal (suffix, ".cold") || g_str_equal (suffix, ".localalias");
}

gsize
rs_name_get_stable_length (const char *name)
{
  const char *clone = strstr (name, " [clone ");
  gsize length = clone != NULL ? (gsize) (clone - name) : strlen (name);

  for (const char *dot = strchr (name, '.'); dot != NULL && dot < name + length; dot = strchr (dot + 1, '.'))
    if (rs_is_clone_suffix (dot))
      length = dot - name;
  if (length > 19 && g_str_has_prefix (name + length - 19, "::h")
      && strspn (name + length - 16, "0123456789abcdef") == 16)
    length -= 19; /* Rust's hash. */
  return length;
}

RsFuncKey
rs_profile_get_func_key (const RsProfile *profile, RsFuncIndex func)
{
  const RsFuncTable *funcs = &profile->funcs;
  RsStringIndex library =
      funcs->lib[func] != RS_NONE ? profile->libs.name[funcs->lib[func]] : RS_EMPTY_STRING;

  return (RsFuncKey){ rs_profile_get_func_name (profile, func), rs_profile_get_string (profile, library),
                      rs_profile_get_string (profile, funcs->file[func]), funcs->line[func],
                      funcs->column[func] };
}

/* The result lasts until @text is used again. */
static const char *
spell (GString *text, const RsFuncKey *key, Match match)
{
  const char *slash = strrchr (key->file, '/');
  const char *file = slash != NULL ? slash + 1 : key->file;

  g_string_truncate (text, 0);
  g_string_append_len (text, key->name,
                       match >= MATCH_REBUILT ? (gssize) rs_name_get_stable_length (key->name) : -1);
  if (match == MATCH_EXACT)
    g_string_append_printf (text, "\n%s\n%s\n%u:%u", key->library, key->file, key->line, key->column);
  else if (match != MATCH_NAME)
    g_string_append_printf (text, "\n%s\n%.*s", key->library, (int) strcspn (file, "?#"), file);
  return text->str;
}

static void
offer_func (GHashTable **wanted, GString *text, const RsProfile *profile, RsFuncIndex func)
{
  RsFuncKey key = rs_profile_get_func_key (profile, func);

  for (Match match = N_MATCHES; match-- > 0;)
    {
      gpointer found;

      if (!g_hash_table_lookup_extended (wanted[match], spell (text, &key, match), NULL, &found))
        return;
      if (found == NOT_FOUND || match == MATCH_NAME)
        g_hash_table_insert (wanted[match], g_strdup (text->str),
                             found == NOT_FOUND ? GUINT_TO_POINTER (func + 1) : AMBIGUOUS);
    }
}

RsFuncIndex *
rs_profile_find_func_keys (const RsProfile *profile, const RsFuncKey *keys, guint n_keys)
{
  g_autofree guint8 *was_offered = g_new0 (guint8, profile->funcs.rows.length);
  g_autoptr (GString) text = g_string_new (NULL);
  RsFuncIndex *funcs = g_new (RsFuncIndex, n_keys);
  GHashTable *wanted[N_MATCHES];

  for (Match match = 0; match < N_MATCHES; match++)
    {
      wanted[match] = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
      for (guint i = 0; i < n_keys; i++)
        g_hash_table_insert (wanted[match], g_strdup (spell (text, &keys[i], match)), NOT_FOUND);
    }
  /* A function that got its name late leaves a row that no frame has. */
  for (RsFrameIndex frame = 0; n_keys > 0 && frame < profile->frames.rows.length; frame++)
    if (!was_offered[profile->frames.func[frame]])
      {
        was_offered[profile->frames.func[frame]] = TRUE;
        offer_func (wanted, text, profile, profile->frames.func[frame]);
      }
  for (guint i = 0; i < n_keys; i++)
    {
      gpointer found = NOT_FOUND;

      for (Match match = 0; match < N_MATCHES && found == NOT_FOUND; match++)
        found = g_hash_table_lookup (wanted[match], spell (text, &keys[i], match));
      funcs[i] = found != AMBIGUOUS ? GPOINTER_TO_UINT (found) - 1 : RS_NONE;
    }
  for (Match match = 0; match < N_MATCHES; match++)
    g_hash_table_unref (wanted[match]);
  return funcs;
}
