#include "model/profile/rs-short-names.h"

#include <string.h>

#define MIN_SHARERS 8
#define MIN_PREFIX 3
#define MAX_PREFIX 24
#define ADDRESS_DIGITS 6
#define MIN_REMAINDER 4

static gboolean
ends_with (const GString *text, const char *suffix)
{
  gsize length = strlen (suffix);

  return text->len >= length && g_str_equal (text->str + text->len - length, suffix);
}

/* The bracket that closes the one at @start, or NULL. */
static const char *
find_closing (const char *start, char close)
{
  int depth = 0;

  for (const char *p = start; *p != '\0'; p++)
    if (*p == *start)
      depth++;
    else if (*p == close && !(close == '>' && p[-1] == '-') && --depth == 0)
      return p;
  return NULL;
}

/* Brackets after a space, a dot or "::" are part of the name: "(anonymous namespace)", "main.(*T).Run". */
static gboolean
takes_arguments (const GString *before, const char *open)
{
  char last = before->len > 0 ? before->str[before->len - 1] : ' ';

  if (ends_with (before, "operator") || (*open == '<' && ends_with (before, "operator<")))
    return FALSE;
  return strchr (" .:{(", last) == NULL;
}

static char *
drop_groups (const char *name, char open, char close)
{
  GString *kept = g_string_new (NULL);

  for (const char *p = name; *p != '\0'; p++)
    {
      const char *end;

      if (*p != open || !takes_arguments (kept, p))
        g_string_append_c (kept, *p);
      else if ((end = find_closing (p, close)) != NULL)
        p = open == '(' && g_str_has_prefix (end, ") const") ? end + strlen (" const") : end;
      else
        return g_string_free (g_string_append (kept, p), FALSE);
    }
  return g_string_free (kept, FALSE);
}

/* Dots separate scopes in Go, Java and scripts, but not in "parse.cold". */
static gboolean
has_dotted_scopes (const char *name)
{
  static const char *const clones[] = { ".cold", ".part.", ".isra.", ".constprop.", ".lto_priv.", ".llvm." };

  for (guint i = 0; i < G_N_ELEMENTS (clones); i++)
    if (strstr (name, clones[i]) != NULL)
      return FALSE;
  return strpbrk (name, " +:") == NULL;
}

/* The end of @name that has its last @n_parts parts. */
static const char *
keep_last_parts (const char *name, guint n_parts)
{
  gboolean dotted = has_dotted_scopes (name);
  int depth = 0;

  for (const char *p = name + strlen (name); p-- > name;)
    if (*p == ')' || *p == '}' || *p == ']')
      depth++;
    else if (*p == '(' || *p == '{' || *p == '[')
      depth--;
    else if (depth == 0 && p[1] != '\0' && p > name
             && (dotted ? *p == '.' || *p == '/' : *p == ':' && p[-1] == ':') && --n_parts == 0)
      return p + 1;
  return name;
}

/* The length of "sqlite3" in "sqlite3VdbeExec" and of "gtk_" in "gtk_widget_show"; or 0. */
static gsize
measure_first_word (const char *name)
{
  for (gsize i = 1; i < MAX_PREFIX && (g_ascii_isalnum (name[i - 1]) || name[i - 1] == '_'); i++)
    if (i >= MIN_PREFIX && g_ascii_isalpha (name[i])
        && (name[i - 1] == '_' || (g_ascii_isupper (name[i]) && !g_ascii_isupper (name[i - 1]))))
      return i;
  return 0;
}

static gpointer
derive_first_words (const RsProfile *profile, guint32 unused)
{
  GHashTable *counts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (RsFuncIndex func = 0; func < profile->funcs.rows.length; func++)
    {
      const char *name = rs_profile_get_func_name (profile, func);
      gsize length = measure_first_word (name);
      char word[MAX_PREFIX];
      guint count;

      if (length == 0 || (profile->funcs.flags[func] & (RS_FUNC_JS | RS_FUNC_LABEL | RS_FUNC_UNNAMED)))
        continue;
      memcpy (word, name, length);
      word[length - (name[length - 1] == '_')] = '\0';
      count = GPOINTER_TO_UINT (g_hash_table_lookup (counts, word));
      if (count < MIN_SHARERS)
        g_hash_table_insert (counts, g_strdup (word), GUINT_TO_POINTER (count + 1));
    }
  return counts;
}

static GHashTable *
get_first_words (const RsProfile *profile)
{
  return (GHashTable *) rs_profile_derive (profile, derive_first_words, 0,
                                           (GDestroyNotify) g_hash_table_unref);
}

void
rs_profile_prepare_short_names (const RsProfile *profile)
{
  get_first_words (profile);
}

static char *
drop_shared_word (const RsProfile *profile, const char *name)
{
  gsize length = measure_first_word (name);
  g_autofree char *word = g_strndup (name, length - (length > 0 && name[length - 1] == '_'));

  if (strlen (name + length) < MIN_REMAINDER
      || GPOINTER_TO_UINT (g_hash_table_lookup (get_first_words (profile), word)) < MIN_SHARERS)
    return g_strdup (name);
  return g_strconcat ("…", name + length, NULL);
}

/* Takes @form, and returns the shortest form so far. */
static const char *
add_form (GPtrArray *forms, char *form)
{
  if (forms->len == 0 || (*form != '\0' && !g_str_equal (form, forms->pdata[forms->len - 1])))
    g_ptr_array_add (forms, form);
  else
    g_free (form);
  return forms->pdata[forms->len - 1];
}

GStrv
rs_list_short_names (const RsProfile *profile, const char *name)
{
  GPtrArray *forms = g_ptr_array_new_null_terminated (6, NULL, TRUE);
  const char *form = add_form (forms, g_strdup (name));
  const char *offset = strstr (name, "+0x");

  if (offset != NULL)
    form = add_form (forms, g_strdup (offset));
  else if (g_str_has_prefix (name, "0x") && strlen (name) > 2 + ADDRESS_DIGITS && strchr (name, ' ') == NULL)
    form = add_form (
        forms,
        g_strconcat ("…", g_utf8_find_next_char (name + strlen (name) - ADDRESS_DIGITS - 1, NULL), NULL));
  form = add_form (forms, drop_groups (form, '(', ')'));
  form = add_form (forms, drop_groups (form, '<', '>'));
  form = add_form (forms, g_strdup (keep_last_parts (form, 2)));
  if (strstr (form, "{") == NULL)
    form = add_form (forms, g_strdup (keep_last_parts (form, 1)));
  if (profile != NULL && g_str_equal (form, name))
    add_form (forms, drop_shared_word (profile, form));
  return (GStrv) g_ptr_array_free (forms, FALSE);
}

char *
rs_shorten_name (const char *name, guint max_chars)
{
  g_auto (GStrv) forms = rs_list_short_names (NULL, name);
  guint form = 0;

  while (forms[form + 1] != NULL && g_utf8_strlen (forms[form], -1) > max_chars)
    form++;
  return g_strdup (forms[form]);
}
