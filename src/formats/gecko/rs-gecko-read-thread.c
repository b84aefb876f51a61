/* One thread of a Gecko profile, and the process that its members describe. */
#include <glib/gi18n-lib.h>

#include "formats/gecko/rs-gecko-reader.h"

/* Raw version. */
#define FIRST_WITH_PROCESS_TYPES 4

typedef struct
{
  RsThread *thread;
  RsProcess process;
  RsStringIndex site;
  gint64 own_process;
  gboolean states_main;
  gboolean has_traced_samples;
  const char *own, *pauses, *values, *shapes, *allocations[2];
  const char *tables;
} Draft;

static void
read_member (RsGeckoReader *self, Draft *draft, RsText key)
{
  RsThread *thread = draft->thread;

  if (rs_text_is (key, "samples"))
    rs_gecko_read_samples (self);
  else if (rs_text_is (key, "markers"))
    rs_gecko_read_markers (self);
  else if (rs_text_is (key, "name"))
    thread->name = rs_gecko_read_text (self);
  else if (rs_text_is (key, "tid"))
    thread->tid = rs_gecko_read_text (self);
  else if (rs_text_is (key, "registerTime"))
    thread->start_ns = rs_gecko_shift (self, rs_gecko_read_time (self));
  else if (rs_text_is (key, "unregisterTime"))
    thread->end_ns = rs_gecko_shift (self, rs_gecko_read_time (self));
  else if (rs_text_is (key, "isMainThread"))
    {
      thread->flags |= rs_json_read_flag (self->json) ? RS_THREAD_MAIN : 0;
      draft->states_main = TRUE;
    }
  else if (rs_text_is (key, "pid"))
    draft->process.pid = rs_gecko_read_text (self);
  else if (rs_text_is (key, "processName"))
    draft->process.name = rs_gecko_read_text (self);
  else if (rs_text_is (key, "processType"))
    draft->process.type = rs_gecko_read_text (self);
  else if (rs_text_is (key, "eTLD+1"))
    draft->site = rs_gecko_read_text (self);
  else if (rs_text_is (key, "processStartupTime") && self->processed)
    draft->process.start_ns = rs_gecko_read_time (self);
  else if (rs_text_is (key, "processShutdownTime") && self->processed)
    draft->process.end_ns = rs_gecko_read_time (self);
  else if (rs_text_is (key, "pausedRanges"))
    draft->pauses = rs_json_skip (self->json).data;
  else if (rs_text_is (key, "tracedValues") || rs_text_is (key, "tracedValuesBuffer"))
    draft->values = rs_json_skip (self->json).data;
  else if (rs_text_is (key, "tracedObjectShapes"))
    draft->shapes = rs_json_skip (self->json).data;
  else if (rs_text_is (key, "nativeAllocations"))
    draft->allocations[FALSE] = rs_json_skip (self->json).data;
  else if (rs_text_is (key, "jsAllocations"))
    draft->allocations[TRUE] = rs_json_skip (self->json).data;
  else if (rs_text_is (key, "ringside") && self->own)
    draft->own = rs_json_postpone (self->json);
  else if (!rs_gecko_read_names_member (self, key))
    rs_json_skip (self->json);
}

/* The `ringside` member is read last, since it overrides the standard ones. */
static void
read_own_members (RsGeckoReader *self, Draft *draft)
{
  RsThread *thread = draft->thread;
  RsText key;

  rs_json_seek (self->json, draft->own);
  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    if (rs_text_is (key, "process"))
      draft->own_process = rs_json_read_int (self->json);
    else if (rs_text_is (key, "name"))
      thread->name = rs_gecko_read_text (self);
    else if (rs_text_is (key, "tid"))
      thread->tid = rs_gecko_read_text (self);
    else if (rs_text_is (key, "startTime"))
      thread->start_ns = rs_gecko_read_time (self);
    else if (rs_text_is (key, "flags"))
      thread->flags = rs_json_read_int (self->json);
    else if (rs_text_is (key, "weightUnit"))
      thread->weight_unit = (guint64) rs_json_read_int (self->json) % RS_UNIT_NANOSECONDS;
    else if (rs_text_is (key, "samplers"))
      thread->samplers = rs_gecko_read_text (self);
    else if (rs_text_is (key, "tracedSamples"))
      draft->has_traced_samples = rs_json_read_flag (self->json);
    else if (rs_text_is (key, "samples"))
      rs_gecko_read_own_samples (self);
    else if (rs_text_is (key, "members"))
      rs_gecko_read_own_record (self, RS_RECORD_THREAD, thread);
    else if (rs_text_is (key, "tables"))
      draft->tables = rs_json_postpone (self->json);
    else if (rs_text_is (key, "spans"))
      rs_gecko_read_own_spans (self);
    else if (rs_text_is (key, "funcTable") && !self->processed)
      rs_gecko_read_own_funcs (self);
    else
      rs_json_skip (self->json);
}

RsProcessIndex
rs_gecko_ensure_process (RsGeckoReader *self, RsStringIndex key, RsStringIndex pid)
{
  RsProcessIndex index;
  gpointer found;

  if (g_hash_table_lookup_extended (self->process_of_pid, GUINT_TO_POINTER (key), NULL, &found))
    return GPOINTER_TO_UINT (found);
  index = rs_builder_add_process (self->builder, pid, RS_EMPTY_STRING);
  self->profile->processes[index]->parent = self->scope.parent;
  g_hash_table_insert (self->process_of_pid, GUINT_TO_POINTER (key), GUINT_TO_POINTER (index));
  if (self->scope.first_process == RS_NONE)
    self->scope.first_process = index;
  return index;
}

static gboolean
is_called (const RsGeckoReader *self, RsStringIndex string, const char *text)
{
  return g_str_equal (rs_profile_get_string (self->profile, string), text);
}

static RsStringIndex
name_process (RsGeckoReader *self, const Draft *draft)
{
  RsStringIndex name = draft->process.name, type = draft->process.type;

  if (name == RS_EMPTY_STRING)
    name = type == RS_EMPTY_STRING || is_called (self, type, "default") ? self->profile->meta.product : type;
  if (draft->site == RS_EMPTY_STRING)
    return name;
  return rs_builder_intern_printf (self->builder, "%s (%s)", rs_profile_get_string (self->profile, name),
                                   rs_profile_get_string (self->profile, draft->site));
}

static void
join_process (RsGeckoReader *self, Draft *draft)
{
  RsThread *thread = draft->thread;
  const RsProcess *stated = &draft->process;
  guint32 n_known = self->profile->n_processes;
  RsProcess *process;

  if (!self->processed && self->version < FIRST_WITH_PROCESS_TYPES
      && is_called (self, thread->name, "Content"))
    {
      thread->name = rs_builder_intern_string (self->builder, RS_GECKO_MAIN_THREAD, -1);
      draft->process.type = rs_builder_intern_string (self->builder, "tab", -1);
    }
  if ((!draft->states_main || !self->processed)
      && (is_called (self, thread->name, RS_GECKO_MAIN_THREAD)
          || (thread->tid == stated->pid && thread->tid != RS_EMPTY_STRING)))
    thread->flags |= RS_THREAD_MAIN;

  thread->process = rs_gecko_ensure_process (
      self, stated->pid == RS_EMPTY_STRING && self->processed ? stated->type : stated->pid, stated->pid);
  process = self->profile->processes[thread->process];
  if (thread->process >= n_known || thread->flags & RS_THREAD_MAIN)
    {
      process->name = name_process (self, draft);
      process->type = stated->type;
      process->start_ns = stated->start_ns;
      process->end_ns = stated->end_ns > stated->start_ns ? stated->end_ns : RS_NO_TIME;
    }
  /* Each thread of a processed profile repeats the pauses of its process. */
  if (thread->process >= n_known && draft->pauses != NULL && self->processed)
    {
      rs_json_seek (self->json, draft->pauses);
      rs_gecko_read_pauses (self, thread->process);
    }
  if (thread->end_ns <= thread->start_ns)
    thread->end_ns = RS_NO_TIME;
}

static void
begin_thread (RsGeckoReader *self)
{
  rs_gecko_names_begin_thread (self);
  rs_cell_table_reset (&self->samples);
  rs_cell_table_reset (&self->own_samples);
  rs_cell_table_reset (&self->markers);
  rs_cell_table_reset (&self->spans);
  g_array_set_size (self->payloads, 0);
  self->scratch.fields.rows.length = 0;
}

static void
finish_thread (RsGeckoReader *self, Draft *draft)
{
  if (draft->own != NULL)
    read_own_members (self, draft);
  if (draft->own != NULL && (guint64) draft->own_process < self->profile->n_processes)
    draft->thread->process = draft->own_process;
  else
    join_process (self, draft);

  if (draft->has_traced_samples && self->keeps_traced_samples)
    draft->thread->weight_unit = rs_gecko_find_sample_unit (self);
  else if (draft->has_traced_samples)
    rs_cell_table_reset (&self->samples);
  rs_gecko_names_prepare_thread (self);
  rs_gecko_add_samples (self, draft->thread);
  if (rs_gecko_has_calls (self))
    rs_gecko_add_calls (self, draft->thread, draft->values, draft->shapes);
  rs_gecko_add_markers (self, draft->thread);
  for (guint is_js = FALSE; is_js <= TRUE; is_js++)
    if (draft->allocations[is_js] != NULL)
      {
        rs_json_seek (self->json, draft->allocations[is_js]);
        rs_gecko_read_allocations (self, draft->thread, is_js);
      }
  if (draft->tables != NULL)
    {
      rs_json_seek (self->json, draft->tables);
      rs_gecko_read_own_tables (self, draft->thread);
    }
}

void
rs_gecko_read_thread (RsGeckoReader *self)
{
  Draft draft = {
    .process = { .start_ns = self->processed ? RS_NO_TIME : self->scope.offset_ns,
                 .end_ns = rs_gecko_shift (self, self->scope.shutdown_ns) },
    .own_process = -1,
  };
  const char *start = self->json->at, *after;
  RsText key;

  if (!rs_gecko_check_count (self, self->profile->n_threads))
    return;
  draft.thread = rs_builder_get_thread (
      self->builder, rs_builder_add_thread (self->builder, 0, RS_EMPTY_STRING, RS_EMPTY_STRING));
  begin_thread (self);
  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    read_member (self, &draft, key);
  if (self->samples.place == NULL && self->markers.place == NULL)
    rs_gecko_fail (self, start, _ ("This thread has neither “samples” nor “markers”"));

  after = self->json->at;
  if (!rs_json_failed (self->json))
    finish_thread (self, &draft);
  rs_json_seek (self->json, after);
}
