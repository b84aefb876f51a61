#include "app/widgets/rs-action-row.h"

/* 1, or 0 for no limit: GTK warns of a label that may be ellipsized and is narrower than the ellipsis. */
static int
get_line_limit (const char *text)
{
  return g_utf8_strlen (text, -1) > 8;
}

AdwActionRow *
rs_action_row_new (const char *title, const char *subtitle)
{
  g_autofree char *title_markup = g_markup_escape_text (title, -1);
  g_autofree char *subtitle_markup = g_markup_escape_text (subtitle, -1);

  return g_object_new (ADW_TYPE_ACTION_ROW, "title", title_markup, "subtitle", subtitle_markup, "title-lines",
                       get_line_limit (title), "subtitle-lines", get_line_limit (subtitle), "activatable",
                       TRUE, NULL);
}
