/* What `report` and `diff` share in writing to standard output. */
#pragma once

#include "cli/rs-subject.h"
#include "formats/io/rs-json-writer.h"
#include "model/profile/rs-weight.h"
#include "model/stacks/rs-call-paths.h"

G_BEGIN_DECLS

/* Appends @text as rs_cli_append_text () does, after spaces that bring it to @width columns; for a negative
 * width, before them. */
void rs_print_cell (GString *out, const char *text, int width);
#define RS_FIGURE_WIDTH 13
/* The same for figures, up to a NULL. */
void rs_print_cells (GString *out, const char *const *cells);
#define RS_SHARE_WIDTH 8
/* Two cells: a weight, and its share of @whole. */
void rs_print_weight (GString *out, double weight, double estimated, double whole, RsUnit unit);
/* A line that says how many of @count rows lie beyond @top, if any do. */
void rs_print_omitted (GString *out, guint64 count, guint top);
/* Ends a line with a text that may come from the profile. */
void rs_print_line (GString *out, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* Ends a line with the function's name and library. */
void rs_print_func (GString *out, const RsCallPaths *paths, RsFuncIndex index);
gboolean rs_print_text (const GString *text, GError **error);

/* Prints one object and a newline. */
gboolean rs_print_json_object (void (*write_members) (RsJsonWriter *out, gconstpointer data),
                               gconstpointer data, GError **error);
/* The members that say which function an object is about. */
void rs_print_json_func (RsJsonWriter *out, const RsCallPaths *paths, RsFuncIndex index);
/* The member "stack": the names of its functions, outermost first. @stack may be RS_NONE. */
void rs_print_json_stack (RsJsonWriter *out, const RsProfile *profile, RsStackIndex stack);
/* The same, as @paths shows it. */
void rs_print_json_path (RsJsonWriter *out, const RsCallPaths *paths, RsStackIndex stack);
/* The members "self" and "total", and their estimated parts. */
void rs_print_json_sums (RsJsonWriter *out, double self, double total, RsEstimated estimated, RsUnit unit);
/* How many of @count rows lie beyond @top, if any do. */
void rs_print_json_omitted (RsJsonWriter *out, const char *key, guint64 count, guint top);
/* A time is in microseconds. */
void rs_print_json_weight (RsJsonWriter *out, const char *key, double weight, RsUnit unit);
/* The same for the part of a weight whose stacks are estimated, if there is any. */
void rs_print_json_estimated (RsJsonWriter *out, const char *key, double estimated, RsUnit unit);
/* The member "warnings": all that a summary or standard error would say, in English. */
void rs_print_json_warnings (RsJsonWriter *out, const RsSubject *subject);
/* Explains the figures that are marked as estimates. @estimated is the whole of such weight. */
void rs_print_estimate_note (GString *out, RsFigure estimated);
/* The member "weight", and "unit" for a named one. */
void rs_print_json_weight_name (RsJsonWriter *out, const RsProfile *profile, RsWeight weight);

G_END_DECLS
