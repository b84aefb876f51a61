/* What the tests of the stack views share. */
#pragma once

#include "app/table/rs-table-view.h"
#include "rs-test-profiles.h"
#include "rs-test-window.h"

G_BEGIN_DECLS

#define TEN_SAMPLES                                                                                          \
  "main;parse;lex main;parse;lex main;parse;lex main;parse "                                                 \
  "main;draw;fill main;draw;fill main;draw;fill main;draw;fill main;draw;lex main;draw"

/* Opens a window on a page, which has the keyboard, and returns the page. It takes @profile. */
RsView *open_page (RsProfile *profile, const char *name);
RsWindow *get_window (gpointer widget);
void replace_profile (gpointer view, RsProfile *profile);

/* The mapped table with this accessible name. */
RsTableView *find_table (gpointer widget, const char *name);
char *dup_cell (RsTableView *table, guint row, guint column);
/* The cells of @column, with a space between them. */
char *dup_column (RsTableView *table, guint column);
void click_row (RsTableView *table, guint row, int button, int n_clicks);
char *dup_tip (gpointer widget);

#define assert_text(owned, expected)                                                                         \
  G_STMT_START                                                                                               \
  {                                                                                                          \
    g_autofree char *text_ = (owned);                                                                        \
    g_assert_cmpstr (text_, ==, (expected));                                                                 \
  }                                                                                                          \
  G_STMT_END

#define assert_holds(owned, part)                                                                            \
  G_STMT_START                                                                                               \
  {                                                                                                          \
    g_autofree char *text_ = (owned);                                                                        \
    if (text_ == NULL || strstr (text_, (part)) == NULL)                                                     \
      g_assert_cmpstr (text_, ==, (part));                                                                   \
  }                                                                                                          \
  G_STMT_END

#define assert_selected(view, name) assert_text (rs_selection_dup_name (rs_view_get_document (view)), name)

G_END_DECLS
