#include "model/profile/rs-short-names.h"

#include <string.h>

#include "model/profile/rs-func-key.h"
#include "model/profile/rs-name-syntax.h"

#define MIN_SHARERS 8
#define MIN_PREFIX 3
#define MAX_PREFIX 24
#define ADDRESS_DIGITS 6
#define MIN_REMAINDER 4

/* ---- Arguments ---- */

static const char *
skip_qualifiers (const char *at)
{
  static const char *const qualifiers[] = { " const", " volatile", " &&", " &" };

  for (gsize i = 0; i < G_N_ELEMENTS (qualifiers); i++)
    if (g_str_has_prefix (at, qualifiers[i]) && !g_ascii_isalnum (at[strlen (qualifiers[i])]))
      at += strlen (qualifiers[i]);
  return at;
}

/* Where the arguments that open at @at end, or NULL if they are none. Rust puts "::" before a function's
 * generic arguments, and the demangler a space after "operator<". */
static const char *
skip_arguments (const char *at, const char *brackets, gboolean after_name)
{
  const char *open = at, *close;

  if (!after_name)
    return NULL;
  if (g_str_has_prefix (at, "::<") && !g_str_has_prefix (at, "::<impl "))
    open += 2;
  else if (g_str_has_prefix (at, " <") && at[-1] == '<')
    open++;
  if (strchr (brackets, *open) == NULL || (close = rs_name_find_closing (open)) == NULL)
    return NULL;
  return *open == '(' ? skip_qualifiers (close + 1) : close + 1;
}

/* Drops the arguments in any of @brackets. Brackets after a space, a dot or "::" are part of the name:
 * "(anonymous namespace)", "main.(*T).Run", "<T as Trait>::run". */
static char *
drop_arguments (const char *name, const char *brackets)
{
  GString *kept = g_string_new (NULL);
  gboolean after_name = FALSE;

  for (const char *at = name, *next; *at != '\0'; at = next)
    {
      if ((next = skip_arguments (at, brackets, after_name)) != NULL)
        continue;
      /* Other arguments stay whole. */
      next = after_name || (*at == '<' && strchr (brackets, '<') == NULL) ? rs_name_skip_group (at)
                                                                          : rs_name_skip_token (at);
      g_string_append_len (kept, at, next - at);
      after_name = strchr (" .:,&*{([<", *at) == NULL;
    }
  return g_string_free (kept, FALSE);
}

/* ---- Scopes ---- */

/* Dots separate scopes in Go, Java and scripts, but not in "parse.cold". */
static gboolean
has_dotted_scopes (const char *name)
{
  return strpbrk (name, " +:") == NULL && name[rs_name_get_stable_length (name)] == '\0';
}

/* Whether the part of a name at @part means nothing without the one before: a closure, a shim, "<init>". */
static gboolean
is_anonymous (const char *part, const char *previous, gboolean dotted)
{
  const char *number = part + (g_str_has_prefix (part, "func") ? strlen ("func") : 0);

  if (dotted)
    return *part == '<' || g_ascii_isdigit (*number);
  if (g_str_has_prefix (part, "operator()") || g_str_has_prefix (part, "_FUN")
      || g_str_has_prefix (part, "__invoke"))
    part = previous;
  return *part == '{' || g_str_has_prefix (part, "$_") || g_str_has_prefix (part, "'lambda");
}

/* The end of @name from its function on, or from the scope around that. */
static const char *
drop_scopes (const char *name, gboolean keeps_one)
{
  gboolean dotted = has_dotted_scopes (name);
  const char *scope = name, *function = name, *previous = name;

  /* The type in "operator std::string" has scopes of its own. */
  for (const char *at = name; *at != '\0' && !g_str_has_prefix (at, "operator ");
       at = rs_name_skip_group (at))
    {
      const char *part = at + (dotted ? *at == '.' || *at == '/' : 2 * g_str_has_prefix (at, "::"));

      if (part == at || at == name || *part == '\0')
        continue;
      if (!is_anonymous (part, previous, dotted))
        {
          scope = function;
          function = part;
        }
      previous = part;
    }
  return keeps_one ? scope : function;
}

/* Rust names a method's scope by types: "<a::Vec as b::Drop>::drop" becomes "<Vec as Drop>::drop", and
 * "<a::Mutex>::lock" becomes "Mutex::lock". */
static char *
shorten_impl (const char *name)
{
  const char *close = *name == '<' ? rs_name_find_closing (name) : NULL;
  GString *types;

  if (close == NULL || !g_str_has_prefix (close, ">::"))
    return g_strdup (name);
  types = g_string_new (NULL);
  for (const char *at = name + 1, *next; at < close; at = next)
    {
      next = rs_name_skip_token (at);
      if (g_ascii_isalnum (*at) && g_str_has_prefix (next, "::")
          && (g_ascii_isalpha (next[2]) || next[2] == '_'))
        next += 2;
      else
        g_string_append_len (types, at, next - at);
    }
  if (strchr (types->str, ' ') != NULL)
    g_string_append_c (g_string_prepend_c (types, '<'), '>');
  return g_string_free (g_string_append (types, close + 1), FALSE);
}

/* ---- First words ---- */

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

/* ---- Forms ---- */

char *
rs_dup_written_name (const char *name)
{
  static GRegex *additions;

  if (strstr (name, "__") == NULL)
    return g_strdup (name);
  if (g_once_init_enter (&additions))
    g_once_init_leave (&additions,
                       g_regex_new ("^__(\\w+?)_(?:ss+e|avx|evex|erms|fma|generic|asimd|sve|mops|a64fx)\\w*$"
                                    "|(?<=std::)__(?:cxx11|1)::",
                                    G_REGEX_RAW, 0, NULL));
  return g_regex_replace (additions, name, -1, 0, "\\1", 0, NULL);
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

  if (offset != NULL && offset[3 + strspn (offset + 3, "0123456789abcdef")] == '\0')
    form = add_form (forms, g_strdup (offset));
  else if (g_str_has_prefix (name, "0x") && strlen (name) > 2 + ADDRESS_DIGITS && strchr (name, ' ') == NULL)
    form = add_form (
        forms,
        g_strconcat ("…", g_utf8_find_next_char (name + strlen (name) - ADDRESS_DIGITS - 1, NULL), NULL));
  form = add_form (forms, drop_arguments (form, "("));
  form = add_form (forms, drop_arguments (form, "(<["));
  form = add_form (forms, shorten_impl (drop_scopes (form, TRUE)));
  form = add_form (forms, g_strdup (drop_scopes (form, FALSE)));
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

char *
rs_fit_name (const char *name, guint max_chars)
{
  g_autofree char *shortest = NULL;
  GString *elided;

  if (max_chars == 0 || g_utf8_strlen (name, -1) <= max_chars)
    return g_strdup (max_chars > 0 ? name : "");
  shortest = rs_shorten_name (name, max_chars);
  if (g_utf8_strlen (shortest, -1) <= max_chars)
    return g_steal_pointer (&shortest);
  elided = g_string_new (NULL);
  rs_name_append_elided (elided, shortest, g_utf8_offset_to_pointer (shortest, max_chars - 1));
  return g_string_free (elided, FALSE);
}
