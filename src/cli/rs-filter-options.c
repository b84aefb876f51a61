#include "cli/rs-filter-options.h"

#include <glib/gi18n.h>
#include <string.h>

#include "cli/rs-cli.h"
#include "model/stacks/rs-call-tree.h"
#include "model/stacks/rs-function-list.h"

typedef struct
{
  const RsProfile *profile;
  RsStackWeights *weights;
  RsCallPaths *paths; /* With the transforms so far. */
  GArray *transforms;
} Chain;

void
rs_filter_options_add (RsFilterOptions *self, GOptionContext *context)
{
  const GOptionEntry entries[] = {
    { "search", 0, 0, G_OPTION_ARG_FILENAME, &self->search,
      N_ ("Only stacks, markers or events that match this text"), N_ ("TEXT") },
    { "invert", 0, 0, G_OPTION_ARG_NONE, &self->inverted,
      N_ ("Show the call tree from the innermost functions out") },
    { "frames", 0, 0, G_OPTION_ARG_STRING, &self->frames,
      N_ ("Which frames to show: mixed, all, js, native or own"), N_ ("KIND") },
    { "own-code", 0, 0, G_OPTION_ARG_NONE, &self->keeps_own_code,
      N_ ("Fold libraries and runtimes into the program’s function that called them") },
    { "transform", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->transforms,
      N_ ("Reshape the stacks, as in merge-function:malloc or focus-subtree:main;run; may be repeated"),
      N_ ("KIND:NAME") },
    G_OPTION_ENTRY_NULL,
  };

  g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
}

void
rs_filter_options_clear (RsFilterOptions *self)
{
  g_strfreev (self->transforms);
  g_free (self->frames);
  g_free (self->search);
}

/* Returns the name in @text, or NULL. */
static const char *
parse_transform (const char *text, guint *out_kind, GError **error)
{
  const char *colon = strchrnul (text, ':');
  g_autofree char *kind = g_strndup (text, colon - text);

  if (colon[0] == '\0' || colon[1] == '\0')
    {
      rs_cli_refuse (error, _ ("“%s” is not a transform such as merge-function:malloc"), text);
      return NULL;
    }
  return rs_cli_choose ("--transform", kind, rs_transform_names, out_kind, error) ? colon + 1 : NULL;
}

gboolean
rs_filter_options_check (const RsFilterOptions *self, GError **error)
{
  guint choice;

  for (char **text = self->transforms; text != NULL && *text != NULL; text++)
    if (parse_transform (*text, &choice, error) == NULL)
      return FALSE;
  if (self->keeps_own_code && self->frames != NULL)
    return rs_cli_refuse (error, _ ("--own-code is short for “--frames own”, so give only one of them"));
  return rs_cli_choose ("--frames", self->frames, rs_frame_filter_names, &choice, error);
}

static gboolean
add_category (Chain *chain, RsTransform transform, const char *name, GError **error)
{
  const RsCategoryTable *categories = &chain->profile->categories;

  for (; transform.category < categories->rows.length; transform.category++)
    if (g_str_equal (name, rs_profile_get_string (chain->profile, categories->name[transform.category])))
      return g_array_append_val (chain->transforms, transform) != NULL;
  return rs_cli_refuse (error, _ ("No category has the name “%s”"), name);
}

static gboolean
add_node (Chain *chain, RsTransform transform, const char *path, GError **error)
{
  g_autoptr (RsCallTree) tree = rs_call_tree_new (chain->paths, chain->weights, transform.inverted);
  g_auto (GStrv) names = g_strsplit (path, ";", -1);
  RsNodeIndex node = RS_NODE_TOP;
  GArray *funcs;

  for (char **name = names; *name != NULL; name++)
    {
      guint32 n_left = rs_call_tree_get_children (tree, node, &node);

      for (; n_left > 0; n_left--, node++)
        if (g_str_equal (*name,
                         rs_call_paths_get_func_name (chain->paths, rs_call_tree_get_node (tree, node).func)))
          break;
      if (n_left == 0)
        return rs_cli_refuse (error, _ ("The call tree has no “%s” along “%s”"), *name, path);
    }
  funcs = rs_call_tree_get_path (tree, node);
  transform.func = rs_call_tree_get_node (tree, node).func;
  transform.path_length = funcs->len;
  transform.path = (RsFuncIndex *) g_array_free (funcs, FALSE);
  g_array_append_val (chain->transforms, transform);
  return TRUE;
}

/* Functions may share a name. A focus takes the heaviest of them; the other transforms take them all. */
static gboolean
add_functions (Chain *chain, RsTransform transform, const char *name, GError **error)
{
  g_autoptr (GArray) rows = rs_function_list_new (chain->paths, chain->weights);
  gboolean is_focus =
      transform.kind == RS_TRANSFORM_FOCUS_FUNCTION || transform.kind == RS_TRANSFORM_FOCUS_SELF;
  const RsFunctionRow *heaviest = NULL;

  for (guint i = 0; i < rows->len; i++)
    {
      const RsFunctionRow *row = &g_array_index (rows, RsFunctionRow, i);

      if (!g_str_equal (name, rs_call_paths_get_func_name (chain->paths, row->func)))
        continue;
      if (heaviest == NULL || row->total > heaviest->total)
        heaviest = row;
      transform.func = row->func;
      if (!is_focus)
        g_array_append_val (chain->transforms, transform);
    }
  if (heaviest == NULL)
    return rs_cli_refuse (error, _ ("No function has the name “%s”"), name);
  transform.func = heaviest->func;
  if (is_focus)
    g_array_append_val (chain->transforms, transform);
  return TRUE;
}

static gboolean
add_transform (Chain *chain, RsTransform transform, const char *text, GError **error)
{
  guint kind = 0;
  const char *name = parse_transform (text, &kind, error);

  if (name == NULL)
    return FALSE;
  transform.kind = kind;
  if (kind == RS_TRANSFORM_FOCUS_CATEGORY)
    return add_category (chain, transform, name, error);
  if (kind == RS_TRANSFORM_FOCUS_SUBTREE || kind == RS_TRANSFORM_MERGE_NODE)
    return add_node (chain, transform, name, error);
  return add_functions (chain, transform, name, error);
}

static RsCallPaths *
make_paths (const Chain *chain, RsFrameFilter frames, const char *search)
{
  RsStackFilter filter = { (const RsTransform *) chain->transforms->data, chain->transforms->len, frames,
                           search };

  return rs_call_paths_new (chain->profile, &filter);
}

static void
clear_transform (gpointer transform)
{
  g_free ((gpointer) ((RsTransform *) transform)->path);
}

RsCallPaths *
rs_filter_options_apply (const RsFilterOptions *self, const RsProfile *profile, const RsScope *scope,
                         GError **error)
{
  g_autoptr (GArray) transforms = g_array_new (FALSE, FALSE, sizeof (RsTransform));
  g_autoptr (RsStackWeights) weights =
      self->transforms != NULL ? rs_stack_weights_new (profile, scope) : NULL;
  Chain chain = { profile, weights, NULL, transforms };
  guint frames = self->keeps_own_code ? RS_FRAMES_OWN : RS_FRAMES_MIXED;

  g_array_set_clear_func (transforms, clear_transform);
  if (!rs_cli_choose ("--frames", self->frames, rs_frame_filter_names, &frames, error))
    return NULL;
  for (char **text = self->transforms; text != NULL && *text != NULL; text++)
    {
      g_autoptr (RsCallPaths) paths = make_paths (&chain, frames, NULL);

      chain.paths = paths;
      if (!add_transform (&chain, (RsTransform){ .inverted = self->inverted, .frames = frames }, *text,
                          error))
        return NULL;
    }
  return make_paths (&chain, frames, self->search);
}
