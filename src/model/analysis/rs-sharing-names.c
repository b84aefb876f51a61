/* A program can call a process, a thread or a scope anything, and often uses its arguments or its user's
 * data. Such a name stays only as far as it says no more than the names of the code do. */
#include "model/analysis/rs-sharing.h"

#include <string.h>

#include "model/markers/rs-waits.h"
#include "model/profile/rs-placeholders.h"

/* Of browsers and of our own readers. Viewers know a thread's or a process's role by some of them. */
static const char *const public_words[] = {
  "",           "After",
  "all",        "Before",
  "Compositor", "CrBrowserMain",
  "CrGpuMain",  "CrRendererMain",
  "default",    "DOM Worker",
  "Firefox",    "GeckoMain",
  "gpu",        "JavaScript",
  "main",       "plugin",
  "rdd",        "Renderer",
  "socket",     "tab",
  "utility",    NULL,
};

typedef struct
{
  RsBuilder *builder;
  RsProfile *profile;
  GHashTable *func_names; /* A set of strings. */
} Namer;

static gboolean
is_public (Namer *self, const char *name)
{
  const RsProfile *profile = self->profile;

  /* The kernel cuts a thread's name short, and a command may lack its file's version. */
  for (RsLibIndex lib = 0; lib < profile->libs.rows.length; lib++)
    if (g_str_has_prefix (rs_profile_get_string (profile, profile->libs.name[lib]), name))
      return TRUE;
  return g_strv_contains (public_words, name)
         || g_str_equal (name, rs_profile_get_string (profile, profile->meta.imported_from))
         || g_hash_table_contains (self->func_names,
                                   GUINT_TO_POINTER (rs_builder_intern_string (self->builder, name, -1)));
}

/* The name if it is public, else its first word if that is, else empty. */
static RsStringIndex
keep_public_part (Namer *self, RsStringIndex string)
{
  g_autofree char *name = g_strdup (rs_profile_get_string (self->profile, string));

  if (is_public (self, name))
    return string;
  name[strcspn (name, " :")] = '\0';
  return is_public (self, name) ? rs_builder_intern_string (self->builder, name, -1) : RS_EMPTY_STRING;
}

/* Equal names get equal numbers, so that the threads of a pool stay together. @replaced remembers them. */
static RsStringIndex
replace_name (Namer *self, GHashTable *replaced, const char *noun, RsStringIndex string)
{
  RsStringIndex name = GPOINTER_TO_UINT (g_hash_table_lookup (replaced, GUINT_TO_POINTER (string)));

  if (name != RS_EMPTY_STRING || string == RS_EMPTY_STRING)
    return name;
  name = keep_public_part (self, string)
             ?: rs_builder_intern_printf (self->builder, "%s %u", noun, g_hash_table_size (replaced) + 1);
  g_hash_table_insert (replaced, GUINT_TO_POINTER (string), GUINT_TO_POINTER (name));
  return name;
}

/* Chrome's format allows any text for an id. */
static RsStringIndex
replace_id (Namer *self, RsStringIndex id)
{
  const char *text = rs_profile_get_string (self->profile, id);

  return text[strspn (text, "0123456789.-")] == '\0' ? id
                                                     : rs_builder_intern_printf (self->builder, "0.%u", id);
}

/* The collector's labels are in brackets and in lower case, but for these. */
static gboolean
is_placeholder (const char *name)
{
  static const char *const with_capitals[] = { RS_GIL_LABEL,
                                               RS_GVL_LABEL,
                                               RS_JIT_LABEL,
                                               RS_PYTHON_CODE_LABEL,
                                               RS_JAVASCRIPT_CODE_LABEL,
                                               RS_RUBY_CODE_LABEL,
                                               RS_PHP_CODE_LABEL,
                                               RS_PERL_CODE_LABEL,
                                               NULL };

  return (name[0] == '[' && g_str_equal (name + 1 + strspn (name + 1, "abcdefghijklmnopqrstuvwxyz "), "]"))
         || g_strv_contains (with_capitals, name);
}

/* Where a recording does not say how much of a label is the scope's name, only the first word surely is. */
static void
remove_scope_texts (Namer *self)
{
  RsFuncTable *funcs = &self->profile->funcs;

  rs_table_unshare (&funcs->rows, &rs_func_layout);
  for (RsFuncIndex func = 0; func < funcs->rows.length; func++)
    if (funcs->scope_name[func] != RS_EMPTY_STRING)
      funcs->name[func] = funcs->scope_name[func];
    else if (funcs->flags[func] & RS_FUNC_LABEL && self->profile->meta.flags & RS_PROFILE_RECORDED
             && !is_placeholder (rs_profile_get_func_name (self->profile, func)))
      {
        g_autofree char *name = g_strdup (rs_profile_get_func_name (self->profile, func));

        funcs->name[func] = rs_builder_intern_string (self->builder, name, strcspn (name, " "));
      }
}

/* An object's name may be a path or a peer's address. Only which waits were for the same one matters. */
static void
number_wait_objects (Namer *self, GHashTable *replaced, RsWaitTable *waits)
{
  rs_table_unshare (&waits->rows, &rs_wait_layout);
  for (guint32 row = 0; row < waits->rows.length; row++)
    if (waits->object[row] != RS_EMPTY_STRING)
      {
        gpointer key = GUINT_TO_POINTER (waits->object[row]);

        waits->object[row] =
            GPOINTER_TO_UINT (g_hash_table_lookup (replaced, key))
                ?: rs_builder_intern_printf (self->builder, "#%u", g_hash_table_size (replaced) + 1);
        g_hash_table_insert (replaced, key, GUINT_TO_POINTER (waits->object[row]));
      }
}

void
rs_sharing_replace_names (RsBuilder *builder)
{
  RsProfile *profile = rs_builder_peek (builder);
  g_autoptr (GHashTable) func_names = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) process_names = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) thread_names = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) objects = g_hash_table_new (NULL, NULL);
  Namer self = { builder, profile, func_names };

  remove_scope_texts (&self);
  for (RsFuncIndex func = 0; func < profile->funcs.rows.length; func++)
    g_hash_table_add (func_names, GUINT_TO_POINTER (profile->funcs.name[func]));

  profile->meta.product = keep_public_part (&self, profile->meta.product);
  for (RsProcessIndex i = 0; i < profile->n_processes; i++)
    {
      RsProcess *process = profile->processes[i];

      process->pid = replace_id (&self, process->pid);
      process->name = replace_name (&self, process_names, "Process", process->name);
      process->type = keep_public_part (&self, process->type);
    }
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      RsThread *thread = profile->threads[i];

      thread->tid = replace_id (&self, thread->tid);
      thread->name = replace_name (&self, thread_names, "Thread", thread->name);
      number_wait_objects (&self, objects, &thread->waits);
    }
}
