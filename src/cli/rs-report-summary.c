#include "cli/rs-report-summary.h"

#include "cli/rs-cli.h"
#include "model/rs-summary.h"

gboolean
rs_report_print_summary (const RsSubject *subject, gboolean keeps_weight, guint n_functions, GError **error)
{
  RsScope scope = subject->scope;
  g_autoptr (RsSummary) summary = NULL;
  g_autoptr (GString) out = g_string_new (NULL);

  if (!keeps_weight)
    scope.weight = rs_summary_choose_weight (subject->profile);
  summary = rs_summary_new (subject->profile, &scope, n_functions);
  rs_summary_append_text (summary, out, rs_cli_append_text);
  return rs_cli_print (out, error);
}
