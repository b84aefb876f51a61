#include "model/profile/rs-process-labels.h"

#include <string.h>

#include "model/profile/rs-compared-runs.h"

#define MAX_WORD_CHARS 40

typedef struct
{
  guint n_processes;
  GHashTable *uses; /* From an argument to how often the processes have it. */
} Namesakes;

/* The arguments; NULL for a command line that is not known. */
static GStrv
split_command (const RsProfile *profile, const RsProcess *process)
{
  const char *line = rs_profile_get_string (profile, process->command_line);
  GStrv words = NULL;

  if (*line != '\0' && !g_shell_parse_argv (line, NULL, &words, NULL))
    return g_strsplit (line, " ", -1);
  return words;
}

/* The commands that a shell got with -c, -ec or the like; else NULL. */
static const char *
find_script (char **words)
{
  static const char *const shells[] = { "sh", "ash", "bash", "dash", "fish", "ksh", "mksh", "zsh", NULL };
  gboolean has_script = FALSE;

  if (words == NULL || !g_strv_contains (shells, basename (words[0])))
    return NULL;
  for (words++; *words != NULL && **words == '-'; words++)
    {
      has_script |= (*words)[1] != '-' && strchr (*words, 'c') != NULL;
      words += (*words)[1] != '-' && g_str_has_suffix (*words, "o") && words[1] != NULL; /* -o pipefail */
    }
  return has_script ? *words : NULL;
}

static GStrv
split_script (const char *script)
{
  g_autofree char *line = g_strconcat ("sh ", script, NULL);

  return g_strsplit_set (line, " \t\n;|&()<>\"'", -1);
}

static gboolean
is_source (const char *word)
{
  static const char *const extensions[] = { "c",   "cc",   "cpp", "cxx", "m",   "f",   "f90", "rs",
                                            "go",  "java", "jar", "py",  "js",  "mjs", "ts",  "rb",
                                            "php", "pl",   "t",   "sh",  "lua", "sql", NULL };
  const char *dot = strrchr (word, '.');

  return *word != '-' && dot != NULL && g_strv_contains (extensions, dot + 1);
}

static guint
count_uses (const Namesakes *namesakes, const char *word)
{
  return GPOINTER_TO_UINT (g_hash_table_lookup (namesakes->uses, word));
}

static void
add_uses (Namesakes *namesakes, char **words)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

  namesakes->n_processes++;
  for (char **word = words; *word != NULL; word++)
    if (g_hash_table_add (seen, *word))
      g_hash_table_insert (namesakes->uses, *word, GUINT_TO_POINTER (count_uses (namesakes, *word) + 1));
}

/* A compiler's driver makes up such names. They differ for each job, and tell nothing. */
static gboolean
is_temporary (const char *word)
{
  return strstr (word, "/tmp/cc") != NULL;
}

/* The first that is rarest, with words before options and numbers; or NULL. */
static const char *
find_rarest (const Namesakes *namesakes, char **words, gboolean of_sources)
{
  const char *best = NULL;
  guint least = G_MAXUINT;

  for (char **word = words; *word != NULL; word++)
    {
      guint rank = 2 * count_uses (namesakes, *word) + (**word == '-' || g_ascii_isdigit (**word));

      if (**word != '\0' && !is_temporary (*word) && (!of_sources || is_source (*word)) && rank < least)
        {
          best = *word;
          least = rank;
        }
    }
  return best;
}

static void
append_text (GString *label, const char *text)
{
  g_autofree char *name = g_strdup (text);
  gboolean is_long = g_utf8_strlen (name, -1) > MAX_WORD_CHARS;

  g_strdelimit (name, "\t\n", ' ');
  g_string_append_c (label, ' ');
  g_string_append_len (label, name, is_long ? g_utf8_offset_to_pointer (name, MAX_WORD_CHARS) - name : -1);
  g_string_append (label, is_long ? "…" : "");
}

static void
append_word (GString *label, const char *word)
{
  g_autofree char *name = g_path_get_basename (word);

  append_text (label, is_source (word) || (*word != '-' && strpbrk (word, " =") == NULL) ? name : word);
}

static void
append_arguments (GString *label, const Namesakes *namesakes, char **arguments)
{
  const char *source = find_rarest (namesakes, arguments, TRUE),
             *rarest = find_rarest (namesakes, arguments, FALSE);
  guint to_beat = source != NULL ? count_uses (namesakes, source) : namesakes->n_processes;

  if (source != NULL)
    append_word (label, source);
  if (rarest != NULL && count_uses (namesakes, rarest) < to_beat)
    append_word (label, rarest);
  else if (source == NULL && rarest != NULL && *arguments[0] != '-') /* As in "git status". */
    append_word (label, arguments[0]);
}

/* A word of the script alone would read as the file that the shell runs. A long one, as in a build, is told
 * by its first word and by what sets it apart. */
static void
append_script (GString *label, const Namesakes *namesakes, const char *script)
{
  g_auto (GStrv) words = split_script (script);
  const char *telling = find_rarest (namesakes, words + 1, TRUE) ?: find_rarest (namesakes, words + 1, FALSE);
  char **first = words + 1;

  g_string_append (label, " -c");
  while (*first != NULL && **first == '\0')
    first++;
  if (g_utf8_strlen (script, -1) <= MAX_WORD_CHARS || telling == NULL || telling == *first)
    append_text (label, script);
  else
    {
      append_word (label, *first);
      append_word (g_string_append (label, " …"), telling);
    }
}

static void
namesakes_free (gpointer data)
{
  g_hash_table_unref (((Namesakes *) data)->uses);
  g_free (data);
}

static gpointer
derive_labels (const RsProfile *profile, guint32 unused)
{
  g_autoptr (GPtrArray) commands = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  g_autoptr (GPtrArray) scripts = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  g_autoptr (GHashTable) by_name = g_hash_table_new_full (NULL, NULL, NULL, namesakes_free);
  GStrv labels = g_new0 (char *, profile->n_processes + 1);

  for (RsProcessIndex i = 0; i < profile->n_processes; i++)
    {
      gpointer name = GUINT_TO_POINTER (profile->processes[i]->name);
      GStrv words = split_command (profile, profile->processes[i]);

      g_ptr_array_add (commands, words);
      if (find_script (words) != NULL)
        g_ptr_array_add (scripts, words = split_script (find_script (words)));
      if (!g_hash_table_contains (by_name, name))
        g_hash_table_insert (
            by_name, name,
            g_memdup2 (&(Namesakes){ 0, g_hash_table_new (g_str_hash, g_str_equal) }, sizeof (Namesakes)));
      if (words != NULL)
        add_uses (g_hash_table_lookup (by_name, name), words + 1);
    }
  for (RsProcessIndex i = 0; i < profile->n_processes; i++)
    {
      g_autofree char *title = rs_profile_dup_process_title (profile, i);
      GString *label =
          g_string_new (*title != '\0' ? title : rs_profile_get_string (profile, profile->processes[i]->pid));
      GStrv words = commands->pdata[i];
      const Namesakes *namesakes =
          g_hash_table_lookup (by_name, GUINT_TO_POINTER (profile->processes[i]->name));

      if (find_script (words) != NULL)
        append_script (label, namesakes, find_script (words));
      else if (words != NULL)
        append_arguments (label, namesakes, words + 1);
      labels[i] = g_string_free (label, FALSE);
    }
  return labels;
}

const char *
rs_profile_get_process_label (const RsProfile *profile, RsProcessIndex process)
{
  /* The sides of a comparison are translated. */
  const char *const *labels =
      rs_profile_derive (profile, derive_labels, rs_i18n_is_in_english (), (GDestroyNotify) g_strfreev);

  return labels[process];
}

gboolean
rs_thread_goes_by_process (const RsProfile *profile, RsThreadIndex index)
{
  const RsThread *thread = profile->threads[index];
  const RsProcess *process = profile->processes[thread->process];
  const char *name = rs_profile_get_string (profile, thread->name);

  /* The kernel cuts a thread's name short. */
  return profile->n_processes > 1 && thread->flags & RS_THREAD_MAIN
         && process->command_line != RS_EMPTY_STRING
         && (g_str_has_prefix (rs_profile_get_string (profile, process->name), name)
             || g_str_equal (name, "MainThread"));
}
