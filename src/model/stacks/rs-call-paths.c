#include "model/stacks/rs-call-paths.h"

#include "model/base/rs-row-index.h"
#include "model/base/rs-sparse.h"
#include "model/profile/rs-func-origin.h"
#include "model/profile/rs-search.h"
#include "model/stacks/rs-transforms-private.h"

#define PREFETCH_ROWS 16

const char *const rs_frame_filter_names[] = { "mixed", "all", "js", "native", "own", NULL };

static const RsSearchDomain func_domain = { RS_FUNC_PLACES, RS_FUNC_PLACES };

static RsCallRows
rows_from_stacks (RsCallPaths *self)
{
  const RsProfile *profile = self->profile;
  const RsCategoryIndex *categories = rs_profile_get_stack_categories (profile);
  guint32 length = profile->stacks.rows.length;
  RsCallRows rows = { self, rs_dense_new (RsCallRow, length), length, self->stack_path };

  for (RsStackIndex i = 0; i < length; i++)
    {
      RsFrameIndex frame = profile->stacks.frame[i];

      rows.rows[i] = (RsCallRow){ profile->stacks.prefix[i], profile->frames.func[frame], categories[i],
                                  profile->frames.inline_depth[frame] > 0 };
      rows.stack_row[i] = i;
    }
  return rows;
}

static gboolean
path_equal (gconstpointer key, guint32 path, gconstpointer table)
{
  const RsCallRow *row = key;
  const RsCallPaths *self = table;

  return self->prefix[path] == row->prefix && self->func[path] == row->func;
}

static RsPathIndex
add_path (RsCallPaths *self, const RsCallRow *row)
{
  RsPathIndex path = self->n_paths++;

  self->prefix[path] = row->prefix;
  self->func[path] = row->func;
  self->category[path] = row->category;
  self->depth[path] = row->prefix == RS_NONE ? 0 : self->depth[row->prefix] + 1;
  self->inlined[path] = row->inlined;
  return path;
}

/* Most calls are their caller's only callee, so the first is kept beside the caller and never hashed. */
static RsPathIndex
intern_path (RsCallPaths *self, RsRowIndex *index, RsPathIndex *first_callee, const RsCallRow *row)
{
  guint32 hash;
  RsRowSlot *slot;

  if (row->prefix != RS_NONE)
    {
      RsPathIndex *first = &first_callee[row->prefix];

      if (*first == 0)
        *first = add_path (self, row);
      if (self->func[*first] == row->func)
        return *first;
    }
  hash = rs_hash_pair (row->prefix, row->func);
  slot = rs_row_index_find (index, hash, path_equal, row, self);
  if (slot->row == RS_NONE)
    rs_row_index_fill (index, slot, hash, add_path (self, row));
  return slot->row;
}

/* Where rows lie far from their callers, each would miss the cache four times. So what the rows after @now
 * need is fetched in stages, each of which reads what the one before it fetched. */
G_ALWAYS_INLINE static inline void
prefetch_rows (const RsCallPaths *self, const RsCallRow *rows, guint32 now, const RsPathIndex *row_path,
               const RsRowIndex *index, const RsPathIndex *first_callee)
{
  const RsCallRow *near = &rows[now + PREFETCH_ROWS], *middle = near + PREFETCH_ROWS,
                  *far = middle + PREFETCH_ROWS;

  if (far->prefix < now)
    __builtin_prefetch (&row_path[far->prefix]);
  if (middle->prefix < now)
    {
      RsPathIndex caller = row_path[middle->prefix];

      __builtin_prefetch (&first_callee[caller]);
      __builtin_prefetch (&self->depth[caller]);
      __builtin_prefetch (&index->slots[rs_hash_pair (caller, middle->func) & (index->n_slots - 1)]);
    }
  if (near->prefix < now)
    __builtin_prefetch (&self->func[first_callee[row_path[near->prefix]]]);
}

static void
merge_rows (RsCallPaths *self, const RsCallRows *rows)
{
  g_autofree RsPathIndex *row_path = rs_dense_new (RsPathIndex, rows->n_rows);
  g_autofree RsPathIndex *first_callee =
      rs_expect_dense (g_new0 (RsPathIndex, rows->n_rows), rows->n_rows * sizeof (RsPathIndex));
  g_auto (RsRowIndex) index = { 0 };

  self->prefix = rs_dense_new (RsPathIndex, rows->n_rows);
  self->func = rs_dense_new (RsFuncIndex, rows->n_rows);
  self->category = rs_dense_new (RsCategoryIndex, rows->n_rows);
  self->depth = rs_dense_new (guint32, rows->n_rows);
  self->inlined = g_new (guint8, rows->n_rows);

  for (guint32 i = 0; i < rows->n_rows; i++)
    {
      RsCallRow row = rows->rows[i];
      RsPathIndex path;

      if (i > 0 && i + 3 * PREFETCH_ROWS < rows->n_rows)
        prefetch_rows (self, rows->rows, i, row_path, &index, first_callee);
      if (row.prefix != RS_NONE)
        row.prefix = row_path[row.prefix];
      path = row_path[i] = intern_path (self, &index, first_callee, &row);
      self->inlined[path] &= row.inlined;
      if (self->category[path] != row.category)
        self->category[path] = RS_CATEGORY_OTHER;
    }
  for (RsStackIndex i = 0; i < self->profile->stacks.rows.length; i++)
    if (self->stack_path[i] != RS_NONE)
      self->stack_path[i] = row_path[self->stack_path[i]];
}

/* The result has no reference to @profile. */
static RsCallPaths
make_paths (const RsProfile *profile, const RsStackFilter *filter)
{
  RsCallPaths self = { .profile = (RsProfile *) profile,
                       .stack_path = rs_dense_new (RsPathIndex, profile->stacks.rows.length),
                       .frames = filter->frames,
                       .n_funcs = profile->funcs.rows.length,
                       .collapsed_funcs = g_array_new (FALSE, FALSE, sizeof (RsFunc)) };
  RsCallRows rows = rows_from_stacks (&self);

  for (guint i = 0; i < filter->n_transforms; i++)
    rs_call_rows_transform (&rows, &filter->transforms[i]);
  if (filter->frames == RS_FRAMES_MIXED ? rs_profile_has_funcs (profile, RS_FUNC_INTERPRETER)
                                        : filter->frames != RS_FRAMES_ALL)
    rs_call_rows_filter_frames (&rows, filter->frames);
  merge_rows (&self, &rows);
  g_free (rows.rows);
  return self;
}

static void
free_columns (RsCallPaths *self)
{
  g_free (self->stack_path);
  g_free (self->prefix);
  g_free (self->func);
  g_free (self->category);
  g_free (self->depth);
  g_free (self->inlined);
  g_array_unref (self->collapsed_funcs);
}

static gpointer
derive_plain_paths (const RsProfile *profile, guint32 unused)
{
  RsCallPaths self = make_paths (profile, &(RsStackFilter){ 0 });

  return g_memdup2 (&self, sizeof self);
}

static void
free_plain_paths (gpointer self)
{
  free_columns (self);
  g_free (self);
}

const RsCallPaths *
rs_profile_get_plain_paths (const RsProfile *profile)
{
  return rs_profile_derive (profile, derive_plain_paths, 0, free_plain_paths);
}

/* A flag per stack: whether it has a function that a negated term names. NULL if there is no such term. */
static guint8 *
find_excluded_stacks (const RsCallPaths *self, const char *search)
{
  g_autoptr (RsSearch) terms = rs_search_new (self->profile, &func_domain, search);
  g_autofree guint8 *funcs = NULL;

  for (guint i = 0; terms != NULL && i < terms->terms->len; i++)
    {
      const RsSearchTerm *term = &g_array_index (terms->terms, RsSearchTerm, i);

      if (term->negated && funcs == NULL)
        funcs = g_new0 (guint8, self->n_funcs + 1);
      for (RsFuncIndex index = 0; term->negated && index < self->n_funcs; index++)
        {
          RsFunc func = rs_call_paths_get_func (self, index);

          funcs[index] |= rs_search_term_matches_func (term, &func);
        }
    }
  return funcs != NULL ? rs_call_paths_match_stacks (self, funcs) : NULL;
}

static void
drop_unmatched (RsCallPaths *self, const char *search)
{
  g_autofree guint8 *funcs = rs_call_paths_search_funcs (self, search);
  g_autofree guint8 *stacks = rs_call_paths_match_stacks (self, funcs);
  g_autofree guint8 *excluded = find_excluded_stacks (self, search);
  RsPathIndex *matched = g_new (RsPathIndex, self->profile->stacks.rows.length);

  for (RsStackIndex i = 0; i < self->profile->stacks.rows.length; i++)
    matched[i] = stacks[i] && (excluded == NULL || !excluded[i]) ? self->stack_path[i] : RS_NONE;
  if (self->plain == NULL)
    g_free (self->stack_path);
  self->stack_path = matched;
}

RsCallPaths *
rs_call_paths_new (const RsProfile *profile, const RsStackFilter *filter)
{
  RsCallPaths *self = g_atomic_rc_box_new (RsCallPaths);

  if (filter != NULL && (filter->n_transforms > 0 || filter->frames != RS_FRAMES_MIXED))
    *self = make_paths (profile, filter);
  else
    {
      const RsCallPaths *plain = rs_profile_get_plain_paths (profile);

      *self = *plain;
      self->plain = plain;
    }
  rs_profile_ref (profile);
  if (filter != NULL && filter->search != NULL && filter->search[0] != '\0')
    drop_unmatched (self, filter->search);
  return self;
}

RsCallPaths *
rs_call_paths_ref (RsCallPaths *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  RsCallPaths *self = data;

  if (self->plain == NULL)
    free_columns (self);
  else if (self->stack_path != self->plain->stack_path)
    g_free (self->stack_path);
  rs_profile_unref (self->profile);
}

void
rs_call_paths_unref (RsCallPaths *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

RsFunc
rs_call_paths_get_func (const RsCallPaths *self, RsFuncIndex func)
{
  guint32 n_own = self->profile->funcs.rows.length;

  return func < n_own ? rs_profile_get_func (self->profile, func)
                      : g_array_index (self->collapsed_funcs, RsFunc, func - n_own);
}

const char *
rs_call_paths_get_func_name (const RsCallPaths *self, RsFuncIndex func)
{
  return rs_profile_get_string (self->profile, rs_call_paths_get_func (self, func).name);
}

gboolean
rs_call_paths_is_folded (const RsCallPaths *self, RsStackIndex stack)
{
  const RsProfile *profile = self->profile;
  RsStackIndex prefix = profile->stacks.prefix[stack];
  RsFuncIndex func = rs_profile_get_stack_func (profile, stack);

  return prefix != RS_NONE && self->stack_path[stack] == self->stack_path[prefix]
         && (profile->funcs.flags[func] & RS_FUNC_INTERPRETER
             || (self->frames == RS_FRAMES_OWN && !rs_profile_is_own_func (profile, func)));
}

guint8 *
rs_call_paths_search_funcs (const RsCallPaths *self, const char *search)
{
  g_autoptr (RsSearch) terms = rs_search_new (self->profile, &func_domain, search);
  guint8 *funcs = g_new0 (guint8, self->n_funcs + 1);

  for (RsFuncIndex i = 0; i < self->n_funcs && terms != NULL; i++)
    {
      RsFunc func = rs_call_paths_get_func (self, i);

      funcs[i] = rs_search_matches (terms, rs_search_term_matches_func, &func);
    }
  return funcs;
}

guint8 *
rs_call_paths_flag_stacks (const RsCallPaths *self, const guint8 *paths)
{
  guint32 length = self->profile->stacks.rows.length;
  guint8 *stacks = g_new (guint8, length + 1);

  for (RsStackIndex i = 0; i < length; i++)
    stacks[i] = self->stack_path[i] != RS_NONE && paths[self->stack_path[i]];
  return stacks;
}

guint8 *
rs_call_paths_match_stacks (const RsCallPaths *self, const guint8 *funcs)
{
  g_autofree guint8 *paths = g_new (guint8, self->n_paths);

  for (RsPathIndex i = 0; i < self->n_paths; i++)
    paths[i] = funcs[self->func[i]] || (self->prefix[i] != RS_NONE && paths[self->prefix[i]]);
  return rs_call_paths_flag_stacks (self, paths);
}
