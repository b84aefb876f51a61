#include "model/analysis/rs-summary-private.h"

#include <glib/gi18n.h>

#include "model/analysis/rs-summary-memory.h"
#include "model/base/rs-parallel.h"
#include "model/markers/rs-marker-text.h"

#define FIGURE_COLUMNS 10
#define MAX_NOTES 100

static void
clear_line (gpointer data)
{
  RsSummaryLine *line = data;

  g_free (line->title);
  g_free (line->detail);
}

RsSummaryLine *
rs_summary_add_line (RsSummary *self, RsSummarySection section, RsFigure figure, char *title, char *detail,
                     RsProofView view)
{
  RsSummaryLine line = { figure, title, detail, .proof = RS_PROOF_INIT (view) };

  g_array_append_val (self->lines[section], line);
  return &g_array_index (self->lines[section], RsSummaryLine, self->lines[section]->len - 1);
}

RsFigure
rs_summary_format_time (const RsSummary *self, gint64 time_ns)
{
  return rs_format_duration ((double) MAX (time_ns - rs_profile_get_range (self->profile).start_ns, 0));
}

char *
rs_summary_dup_threads_title (const RsProfile *profile, RsThreadIndex thread, guint n_threads)
{
  g_autofree char *title = rs_profile_dup_thread_title (profile, thread);

  if (n_threads < 2)
    return g_steal_pointer (&title);
  return g_strdup_printf (ngettext ("%s and %u other thread", "%s and %u other threads", n_threads - 1),
                          title, n_threads - 1);
}

void
rs_summary_set_notes (RsSummary *self, const RsNotes *notes, RsRange range)
{
  guint n_notes = 0;

  g_array_set_size (self->lines[RS_SUMMARY_NOTES], 0);
  g_free (self->titles[RS_SUMMARY_NOTES]);
  self->titles[RS_SUMMARY_NOTES] = g_strdup (_ ("Notes"));
  for (guint i = 0; i < notes->n_notes; i++)
    if (rs_note_concerns (&notes->notes[i], range) && n_notes++ < MAX_NOTES)
      rs_summary_add_line (self, RS_SUMMARY_NOTES, (RsFigure){ "" }, rs_note_dup_title (&notes->notes[i]),
                           rs_note_dup_place (&notes->notes[i], self->profile), RS_PROOF_NOTE)
          ->proof.note = i;
  if (n_notes > MAX_NOTES)
    rs_summary_add_line (self, RS_SUMMARY_NOTES, (RsFigure){ "" },
                         g_strdup_printf (ngettext ("%u more note", "%u more notes", n_notes - MAX_NOTES),
                                          n_notes - MAX_NOTES),
                         NULL, RS_PROOF_NONE);
}

typedef enum
{
  PART_CAUSES, /* The slowest parts come first. */
  PART_FUNCTIONS,
  PART_MARKERS,
  PART_WAITS,
  N_PARTS,
} Part;

typedef struct
{
  RsSummary *summary;
  const RsScope *scope;
  guint n_functions;
  locale_t locale; /* The caller's, which may be English for the moment. */
} Job;

static void
write_waits (Job *job)
{
  RsSummary *self = job->summary;

  self->titles[RS_SUMMARY_STALLS] = g_strdup (_ ("Longest stalls"));
  self->titles[RS_SUMMARY_LATENCY] = g_strdup (_ ("Latency"));
  rs_summary_add_stalls (self, job->scope);
  rs_summary_add_frames (self, job->scope);
  rs_summary_add_turns (self, job->scope);
  rs_summary_add_pauses (self, job->scope);
  rs_summary_add_time (self, job->scope);
  rs_summary_add_kernel (self, job->scope);
}

/* No two parts write to the same section. */
static void
write_part (guint part, gpointer data)
{
  Job *job = data;
  locale_t own = uselocale (job->locale);

  if (part == PART_FUNCTIONS)
    rs_summary_add_functions (job->summary, job->scope, job->n_functions);
  else if (part == PART_MARKERS)
    {
      rs_summary_add_markers (job->summary, job->scope);
      rs_summary_add_tasks (job->summary, job->scope);
      rs_summary_add_memory (job->summary, job->scope);
      rs_summary_add_heap (job->summary, job->scope);
    }
  else if (part == PART_WAITS)
    write_waits (job);
  else if (rs_profile_has_weight (job->summary->profile, RS_WEIGHT_CRITICAL)
           && !(job->summary->profile->meta.flags & RS_PROFILE_UNTIMED))
    {
      rs_summary_add_causes (job->summary, job->scope);
      rs_summary_add_jobs (job->summary, job->scope);
    }
  uselocale (own);
}

RsSummary *
rs_summary_new_empty (const RsProfile *profile)
{
  RsSummary *self = g_new0 (RsSummary, 1);

  self->profile = rs_profile_ref (profile);
  for (RsSummarySection section = 0; section < RS_N_SUMMARY_SECTIONS; section++)
    {
      self->lines[section] = g_array_new (FALSE, FALSE, sizeof (RsSummaryLine));
      g_array_set_clear_func (self->lines[section], clear_line);
    }
  return self;
}

RsSummary *
rs_summary_new (const RsProfile *profile, const RsScope *scope, guint n_functions)
{
  RsSummary *self = rs_summary_new_empty (profile);
  RsScope own = *scope;
  G_GNUC_UNUSED g_autofree RsThreadIndex *threads = rs_scope_drop_totals (&own, profile);
  Job job = { self, &own, n_functions, uselocale ((locale_t) 0) };
  g_autoptr (RsNotes) notes = rs_notes_new_from_profile (profile);

  rs_summary_set_notes (self, notes, scope->range);
  self->titles[RS_SUMMARY_CAVEATS] = g_strdup (_ ("What is missing"));
  rs_summary_add_losses (self, scope);
  rs_summary_add_heap_caveats (self, scope);
  rs_parallel_for (N_PARTS, write_part, &job);
  for (guint32 row = 0; row < profile->warnings.rows.length; row++)
    rs_summary_add_line (self, RS_SUMMARY_CAVEATS, (RsFigure){ "" },
                         g_strdup (rs_profile_translate (profile, profile->warnings.text[row])), NULL,
                         RS_PROOF_NONE);
  return self;
}

void
rs_summary_free (RsSummary *self)
{
  for (RsSummarySection section = 0; section < RS_N_SUMMARY_SECTIONS; section++)
    {
      g_free (self->titles[section]);
      g_array_unref (self->lines[section]);
    }
  g_free (self->headline);
  rs_profile_unref (self->profile);
  g_free (self);
}

static void
append_plain (GString *text, const char *untrusted)
{
  g_string_append (text, untrusted);
}

static void
append_row (GString *text, const char *figure, const char *words, void (*append) (GString *, const char *))
{
  g_string_append_printf (text, "%*s%s  ", (int) MAX (FIGURE_COLUMNS - g_utf8_strlen (figure, -1), 0), "",
                          figure);
  append (text, words);
  g_string_append_c (text, '\n');
}

void
rs_summary_append_text (const RsSummary *self, GString *text,
                        void (*append) (GString *text, const char *untrusted))
{
  if (append == NULL)
    append = append_plain;
  append (text, self->headline);
  g_string_append_c (text, '\n');
  for (RsSummarySection section = 0; section < RS_N_SUMMARY_SECTIONS; section++)
    {
      if (self->lines[section]->len > 0)
        {
          append (g_string_append_c (text, '\n'), self->titles[section]);
          g_string_append_c (text, '\n');
        }
      for (guint row = 0; row < self->lines[section]->len; row++)
        {
          const RsSummaryLine *line = &g_array_index (self->lines[section], RsSummaryLine, row);
          gboolean is_brief = line->detail != NULL && rs_summary_section_is_brief (section);
          g_autofree char *words =
              is_brief ? g_strdup_printf ("%s  (%s)", line->title, line->detail) : g_strdup (line->title);

          append_row (text, line->figure.text, words, append);
          if (line->detail != NULL && !is_brief)
            append_row (text, "", line->detail, append);
        }
    }
}
