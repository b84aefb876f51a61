/* The call tree, the function lists, the details and the source, as a user drives them. */

#include "app/document/rs-empty-page.h"
#include "app/stacks/rs-source-pane.h"
#include "app/stacks/rs-source-text.h"
#include "stack-fixture.h"

enum
{
  TREE_TOTAL,
  TREE_SHARE,
  TREE_SELF,
  TREE_SAMPLES,
  TREE_NAME,
};

#define LIST_NAME 6

static void
test_tree (void)
{
  const char *label = "≈ Total: 4.00 ms, of 10.0 ms: 40.0%, ≈ Self: 1.00 ms, Samples: 4, Function: parse";
  RsView *page = open_page (rs_test_profile_from_text (TEN_SAMPLES), "tree");
  RsTableView *table = find_table (page, "Call tree");
  GtkAccessible *row;

  assert_text (dup_column (table, TREE_NAME), "main draw fill lex parse");
  assert_text (dup_column (table, TREE_SAMPLES), "10 6 4 1 4");
  rs_test_press (page, "End Right Right ctrl+c");
  assert_text (rs_test_read_clipboard (page), "3.00 ms\t30.0%\t3.00 ms\t3\tlex");
  rs_test_press (page, "Left");
  assert_selected (page, "parse");

  row = GTK_ACCESSIBLE (gtk_root_get_focus (GTK_ROOT (get_window (page))));
  gtk_test_accessible_assert_role (row, GTK_ACCESSIBLE_ROLE_ROW);
  gtk_test_accessible_assert_state (row, GTK_ACCESSIBLE_STATE_SELECTED, TRUE);
  gtk_test_accessible_assert_state (row, GTK_ACCESSIBLE_STATE_EXPANDED, TRUE);
  gtk_test_accessible_assert_property (row, GTK_ACCESSIBLE_PROPERTY_LABEL, label);

  rs_test_press (page, "Left Home Left");
  assert_text (dup_column (table, TREE_NAME), "main");
  rs_test_press (page, "asterisk");
  assert_text (dup_column (table, TREE_NAME), "main draw fill lex parse lex");

  click_row (table, 2, 1, 1);
  rs_test_press (page, "i");
  assert_selected (page, "fill");
  assert_text (dup_column (table, TREE_SAMPLES), "4 4 1 1");
  rs_test_window_close (get_window (page));
}

static double
get_left (RsTableView *table, const char *title)
{
  graphene_rect_t bounds;

  g_assert_true (
      gtk_widget_compute_bounds (gtk_widget_get_ancestor (rs_test_find_label (table, title), GTK_TYPE_BUTTON),
                                 GTK_WIDGET (table), &bounds));
  return bounds.origin.x;
}

static void
test_tree_pointer (void)
{
  RsView *page = open_page (rs_test_profile_from_text (TEN_SAMPLES), "tree");
  RsTableView *table = find_table (page, "Call tree");
  double left = get_left (table, "Function");

  rs_test_drag (table, left - 1, 10, left + 49, 10, NULL);
  g_assert_cmpfloat (get_left (table, "Function"), ==, left + 50);
  rs_test_click (table, left + 60, 34, 1, 1, NULL);
  assert_text (dup_column (table, TREE_NAME), "main");

  rs_test_press (page, "Tab");
  g_assert_null (gtk_widget_get_focus_child (GTK_WIDGET (table)));
  rs_test_press (page, "shift+Tab Right");
  assert_text (dup_column (table, TREE_NAME), "main draw fill lex parse");
  rs_test_window_close (get_window (page));
}

static void
test_tree_sorting (void)
{
  RsView *page = open_page (rs_test_profile_from_text (TEN_SAMPLES " main;alpha main;alpha"), "tree");
  RsTableView *table = find_table (page, "Call tree");

  rs_test_press (page, "Home asterisk End");
  assert_text (dup_column (table, TREE_NAME), "main draw fill lex parse lex alpha");
  rs_test_click (rs_test_find_label (table, "Self"), 5, 5, 1, 1, NULL);
  assert_text (dup_column (table, TREE_NAME), "main alpha draw fill lex parse lex");
  g_assert_cmpuint (rs_table_view_get_selected (table), ==, 1);
  rs_test_click (rs_test_find_label (table, "Function"), 15, 5, 1, 2, NULL);
  assert_text (dup_column (table, TREE_NAME), "main parse lex draw lex fill alpha");

  /* The order outlasts the tree. */
  rs_document_set_preview (rs_view_get_document (page), (RsRange){ 0, 8 * RS_NS_PER_MS });
  rs_test_settle (get_window (page));
  assert_text (dup_column (table, TREE_NAME), "main parse lex draw fill");
  rs_test_window_close (get_window (page));
}

static void
test_transforms (void)
{
  /* In the rows main a b a a c d b; each key is pressed on the row of that number. */
  static const struct
  {
    guint row;
    const char *key;
    const char *names;
  } cases[] = {
    { 2, "f", "b a a c" },
    { 7, "shift+f", "b" },
    { 2, "shift+s", "b" },
    { 1, "m", "main b c d b" },
    { 6, "shift+m", "main a b a a c b" },
    { 1, "c", "main a d b" },
    { 1, "r", "main a c d b" },
    { 1, "shift+r", "main a b a c d b" },
    { 5, "d", "main d b" },
    { 5, "g", "main a b a a c d b" },
  };
  RsView *page = open_page (rs_test_profile_from_text ("main;a;b;a;a;c main;a;b;a;a;c main;d;b"), "tree");
  RsTableView *table = find_table (page, "Call tree");
  guint n_transforms;

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_test_message ("%s", cases[i].key);
      rs_test_press (page, "Home asterisk");
      click_row (table, cases[i].row, 1, 1);
      rs_test_press (page, cases[i].key);
      rs_test_press (page, "Home asterisk");
      rs_document_get_transforms (rs_view_get_document (page), &n_transforms);
      g_assert_cmpuint (n_transforms, ==, 1);
      assert_text (dup_column (table, TREE_NAME), cases[i].names);
      rs_test_press (page, "alt+Left");
    }

  click_row (table, 1, 3, 1);
  assert_selected (page, "a");
  g_assert_nonnull (rs_test_find_label (page, "Focus on This Subtree"));
  gtk_popover_popdown (rs_test_find (page, GTK_TYPE_POPOVER));
  rs_test_window_close (get_window (page));
}

static void
get_long_cell (guint row, guint column, RsTableCell *cell, gpointer is_updating)
{
  g_assert_false (*(gboolean *) is_updating);
  for (guint i = 0; i < 100; i++)
    g_string_append (cell->text, "wide ");
}

/* In GTK 4.18, setting any tooltip queries the widget under the pointer at once. */
static void
test_tooltip_during_update (void)
{
  static const RsTableColumn columns[] = { { "Name", "Its tooltip", 100 }, { "More", NULL, 100 } };
  static gboolean is_updating;
  RsView *page = open_page (rs_test_profile_from_text (TEN_SAMPLES), "tree");
  RsTableView *table = RS_TABLE_VIEW (rs_table_view_new ("Long", get_long_cell, &is_updating));
  g_autoptr (GtkTooltip) tooltip = g_object_new (GTK_TYPE_TOOLTIP, NULL);
  gboolean has_tooltip = FALSE;
  GtkWidget *row;

  gtk_widget_set_parent (GTK_WIDGET (table), GTK_WIDGET (page));
  rs_table_view_set_columns (table, columns, 1);
  rs_table_view_set_rows (table, 3, RS_NONE);
  rs_test_settle (get_window (page));
  click_row (table, 2, 1, 1);
  row = gtk_widget_get_focus_child (GTK_WIDGET (table));

  is_updating = TRUE;
  g_signal_emit_by_name (row, "query-tooltip", 30, 5, FALSE, tooltip, &has_tooltip);
  g_assert_true (has_tooltip);
  rs_table_view_set_columns (table, columns, 2);
  g_signal_emit_by_name (row, "query-tooltip", 130, 5, FALSE, tooltip, &has_tooltip);
  g_assert_false (has_tooltip);
  is_updating = FALSE;
  rs_table_view_set_rows (table, 1, RS_NONE);
  rs_test_window_close (get_window (page));
}

static void
test_empty_tree (void)
{
  RsView *page = open_page (rs_test_profile_from_text (TEN_SAMPLES), "tree");

  rs_test_press (page, "Home d");
  g_assert_nonnull (rs_test_find (page, RS_TYPE_EMPTY_PAGE));
  rs_test_press (page, "BackSpace");
  g_assert_null (rs_test_find (page, RS_TYPE_EMPTY_PAGE));
  g_assert_cmpuint (rs_table_view_get_n_rows (find_table (page, "Call tree")), ==, 5);
  rs_test_window_close (get_window (page));
}

/* Function n has 100 - n samples. Later samples make the last functions the heaviest. */
static RsProfile *
make_long_list (gboolean has_grown)
{
  g_autoptr (GString) text = g_string_new ("main");

  for (guint n = 0; n < 90; n++)
    for (guint i = n; i < 100; i++)
      g_string_append_printf (text, " main;f%u", n);
  for (guint i = 0; has_grown && i < 1000; i++)
    g_string_append_printf (text, " main;f%u", 85 + i % 5);
  return rs_test_profile_from_text (text->str);
}

static void
test_growth_keeps_the_place (gconstpointer name)
{
  RsView *page = open_page (make_long_list (FALSE), name);
  RsTableView *table = rs_test_find (page, RS_TYPE_TABLE_VIEW);
  g_autofree char *selected = NULL;
  guint row, top;

  rs_test_press (page, "Home Next Next Up Up");
  row = rs_table_view_get_selected (table);
  top = rs_table_view_get_top_row (table);
  selected = rs_selection_dup_name (rs_view_get_document (page));
  g_assert_cmpuint (top, >, 0);

  replace_profile (page, make_long_list (TRUE));
  assert_selected (page, selected);
  g_assert_cmpuint (rs_table_view_get_selected (table), ==, row + 5);
  g_assert_cmpuint (rs_table_view_get_top_row (table), ==, top + 5);
  rs_test_window_close (get_window (page));
}

/* With names, the functions also have other numbers. */
static RsProfile *
make_addressed (gboolean has_names)
{
  static const guint addresses[][3] = { { 1, 2, 3 }, { 1, 2, 3 }, { 1, 2, 3 },
                                        { 1, 4, 5 }, { 1, 4, 5 }, { 1, 6, 7 } };
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  RsThreadIndex thread = rs_builder_add_thread (builder, rs_builder_add_process (builder, 0, 0), 0, 0);
  RsFrameIndex frames[8];

  for (guint i = 1; i < 8; i++)
    {
      guint address = has_names ? 8 - i : i;
      RsFunc func = RS_FUNC_INIT (rs_builder_intern_printf (builder, has_names ? "f%u" : "0x%u", address));
      RsFrame frame = RS_FRAME_INIT (rs_builder_intern_func (builder, &func));

      frame.address = address;
      frames[address] = rs_builder_intern_frame (builder, &frame);
    }
  for (guint i = 0; i < G_N_ELEMENTS (addresses); i++)
    {
      RsSample sample = { i * RS_NS_PER_MS, RS_NONE, RS_NS_PER_MS, RS_NS_PER_MS, 1 };

      for (guint depth = 0; depth < 3; depth++)
        sample.stack = rs_builder_intern_stack (builder, sample.stack, frames[addresses[i][depth]]);
      rs_thread_add_sample (rs_builder_get_thread (builder, thread), &sample);
    }
  return rs_builder_finish (builder, NULL);
}

static void
test_names_keep_the_place (void)
{
  RsView *page = open_page (make_addressed (FALSE), "tree");
  RsTableView *table = find_table (page, "Call tree");

  rs_test_press (page, "End Right Up");
  assert_text (dup_column (table, TREE_NAME), "0x1 0x2 0x3 0x4 0x6 0x7");
  replace_profile (page, make_addressed (TRUE));
  assert_selected (page, "f4");
  assert_text (dup_column (table, TREE_NAME), "f1 f2 f3 f4 f6 f7");
  rs_test_window_close (get_window (page));
}

static void
test_deep_stack (void)
{
  g_autoptr (GString) text = g_string_new ("main");
  RsView *page;
  RsTableView *table;

  for (guint i = 1; i < 10000; i++)
    g_string_append_printf (text, ";f%u", i);
  page = open_page (rs_test_profile_from_text (text->str), "tree");
  table = find_table (page, "Call tree");
  g_assert_cmpuint (rs_table_view_get_top_row (table), >, 9900);
  rs_test_press (page, "End F9");
  assert_selected (page, "f9999");
  g_assert_cmpuint (rs_table_view_get_n_rows (find_table (get_window (page), "Details")), ==, 10001);
  rs_test_screenshot (get_window (page), "deep-tree");

  page = rs_test_show_page (get_window (page), "flame");
  gtk_widget_grab_focus (GTK_WIDGET (page));
  rs_test_press (page, "Up");
  assert_selected (page, "f9998");
  rs_test_window_close (get_window (page));
}

static void
test_functions (void)
{
  RsView *page = open_page (rs_test_profile_from_text (TEN_SAMPLES), "functions");
  RsTableView *table = find_table (page, "Functions");
  RsTableView *callers = find_table (page, "Callers"), *callees = find_table (page, "Callees");

  assert_text (dup_column (table, LIST_NAME), "fill lex draw parse main");
  rs_test_click (rs_test_find_label (table, "Total"), 5, 5, 1, 1, NULL);
  assert_text (dup_column (table, LIST_NAME), "main draw fill lex parse");
  rs_test_click (rs_test_find_label (table, "Function"), 15, 5, 1, 1, NULL);
  assert_text (dup_column (table, LIST_NAME), "draw fill lex main parse");

  click_row (table, 2, 1, 1);
  assert_text (dup_column (callers, 1), "parse draw");
  assert_text (dup_column (callers, 0), "3.00 ms 1.00 ms");
  click_row (callers, 1, 1, 1);
  assert_selected (page, "draw");
  assert_text (dup_column (callers, 1), "parse draw");
  rs_test_press (page, "Return");
  assert_text (dup_column (callers, 1), "main");
  assert_text (dup_column (callees, 1), "fill lex");

  rs_test_press (page, "slash");
  rs_test_type (page, "a");
  rs_test_press (page, "Return");
  assert_selected (page, "main");
  rs_test_press (page, "Return Return");
  assert_selected (page, "draw");
  rs_test_window_close (get_window (page));
}

static void
test_estimates (void)
{
  RsView *page = open_page (
      rs_test_profile_from_text ("main;work main;draw [estimated];main;work [estimated];main;work"),
      "functions");
  RsTableView *table = find_table (page, "Functions");

  assert_text (dup_column (table, LIST_NAME), "work draw main [estimated]");
  assert_text (dup_cell (table, 0, 0), "~3.00 ms");
  assert_text (dup_cell (table, 1, 0), "1.00 ms");
  click_row (table, 0, 1, 1);
  assert_text (dup_column (find_table (page, "Callers"), 0), "~3.00 ms");
  rs_test_window_close (get_window (page));
}

static void
test_named_weights (void)
{
  g_autoptr (RsProfile) base = rs_test_profile_from_text (TEN_SAMPLES);
  g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (base);
  guint32 faults = rs_builder_add_named_weight (
      builder, &(RsNamedWeight){ rs_builder_intern_string (builder, "page_faults", -1) });
  RsView *page;

  rs_thread_add_amount (rs_builder_get_thread (builder, 0),
                        &(RsAmount){ 0, rs_test_intern_stack (builder, "main;touch"), faults, 700, 7 });
  page = open_page (rs_builder_finish (builder, NULL), "functions");
  g_assert_nonnull (rs_test_find_label (get_window (page), "More"));
  rs_test_activate (page, "doc.weight::page_faults");
  g_assert_nonnull (rs_test_find_label (get_window (page), "page_faults"));
  assert_text (dup_cell (find_table (page, "Functions"), 0, 0), "700");
  rs_test_activate (page, "doc.next-weight");
  g_assert_cmpuint (rs_document_get_weight (rs_view_get_document (page)), ==, RS_WEIGHT_CPU);
  rs_test_window_close (get_window (page));
}

/* work () is in @file and in libwork, and spends 1 ms on line 2 and 3 ms on line 9000. */
static RsProfile *
make_source_profile (const char *file, double start_time_ms)
{
  g_autoptr (RsProfile) base = rs_test_profile_from_text ("main");
  g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (base);
  RsFunc func = { .name = rs_builder_intern_string (builder, "work", -1),
                  .lib = rs_builder_intern_lib (
                      builder, &(RsLib){ rs_builder_intern_string (builder, "libwork", -1) }),
                  .file = rs_builder_intern_string (builder, file, -1) };
  RsFrame frame = RS_FRAME_INIT (rs_builder_intern_func (builder, &func));

  frame.category = rs_builder_intern_category (builder, "Graphics", RS_COLOR_GREEN);
  rs_builder_peek (builder)->meta.start_time_ms = start_time_ms;
  for (gint64 i = 1; i <= 4; i++)
    {
      frame.line = i == 1 ? 2 : 9000;
      rs_thread_add_sample (
          rs_builder_get_thread (builder, 0),
          &(RsSample){ i * RS_NS_PER_MS,
                       rs_builder_intern_stack (builder, 0, rs_builder_intern_frame (builder, &frame)),
                       RS_NS_PER_MS, RS_NS_PER_MS, 1 });
    }
  return rs_builder_finish (builder, NULL);
}

static void
test_details (void)
{
  RsView *page = open_page (make_source_profile ("work.c", 0), "tree");
  RsWindow *window = get_window (page);

  rs_test_press (page, "F9");
  assert_text (dup_column (find_table (window, "Details"), 0),
               "Categories Graphics Other Libraries libwork No library");
  assert_holds (dup_column (find_table (window, "Details"), 2), "80.0% 20.0%");
  rs_test_press (page, "End");
  assert_text (dup_column (find_table (window, "Details"), 0), "Stack work libwork main");
  g_assert_nonnull (rs_test_find_label (window, "≈ 4.00 ms · 80.0% of 5.00 ms"));

  rs_test_press (page, "shift+c");
  assert_holds (dup_cell (find_table (page, "Call tree"), 1, TREE_NAME), "libwork");
  rs_test_window_close (window);
}

static void
test_no_source (void)
{
  RsView *page = open_page (make_source_profile ("work.c", 0), "tree");
  rs_test_press (page, "End shift+c");
  rs_test_press (page, "End Return");
  g_assert_nonnull (rs_test_find_label (get_window (page), "No Source Lines"));
  rs_test_window_close (get_window (page));
}

/* As when a link of the summary selects a function and turns Own Code on. */
static void
test_new_rows_before_a_reveal (void)
{
  RsView *page = open_page (make_long_list (FALSE), "functions");
  RsTableView *table = find_table (page, "Functions");
  guint n_rows = rs_table_view_get_n_rows (table);

  rs_table_view_select (table, n_rows - 1);
  rs_table_view_set_rows (table, n_rows, 0);
  rs_test_settle (get_window (page));
  g_assert_cmpuint (rs_table_view_get_top_row (table), ==, 0);
  rs_test_window_close (get_window (page));
}

static void
test_source_leaves_the_row_in_view (void)
{
  RsView *page = open_page (make_long_list (FALSE), "tree");
  RsTableView *table = find_table (page, "Call tree");
  guint row = rs_table_view_get_page_rows (table) - 1;

  click_row (table, row, 1, 2);
  rs_test_await (rs_table_view_get_page_rows (table) < row);
  g_assert_cmpuint (row - rs_table_view_get_top_row (table), <, rs_table_view_get_page_rows (table));
  rs_test_window_close (get_window (page));
}

static void
assert_line (RsWindow *window, const char *description)
{
  gtk_test_accessible_assert_property (rs_test_find (window, GTK_TYPE_TEXT_VIEW),
                                       GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, description);
}

static void
test_source (void)
{
  g_autofree char *lines = g_strnfill (9100, '\n');
  RsView *page = open_page (make_source_profile ("/no/such/<b>/work.c", 1000), "tree");
  RsWindow *window = get_window (page);
  GtkWidget *text_view = NULL;

  g_assert_true (g_file_set_contents (rs_test_app_path ("work.c"), lines, -1, NULL));
  rs_test_press (page, "End Return");
  g_assert_nonnull (rs_test_find_label (window, "<b>/work.c” is not on this computer"));

  rs_source_text_add_folder (rs_test_find (window, RS_TYPE_SOURCE_TEXT), rs_test_app_path (""));
  rs_test_settle (window);
  assert_line (window, "Line 9000: total 3.00 ms, self 3.00 ms");
  rs_test_await (
      gtk_adjustment_get_value (gtk_scrollable_get_vadjustment (rs_test_find (window, GTK_TYPE_TEXT_VIEW)))
      > 0);
  g_assert_nonnull (rs_test_find_label (window, "Newer than the profile"));

  rs_document_set_preview (rs_view_get_document (page), (RsRange){ 0, 3 * RS_NS_PER_MS });
  rs_test_settle (window);
  assert_line (window, "Line 9000: total 1.00 ms, self 1.00 ms");
  g_set_weak_pointer (&text_view, rs_test_find (window, GTK_TYPE_TEXT_VIEW));
  gtk_widget_grab_focus (text_view);
  rs_test_press (window, "comma");
  assert_line (window, "Line 2: total 1.00 ms, self 1.00 ms");
  rs_test_press (window, "Escape");
  g_assert_null (rs_test_find (window, RS_TYPE_SOURCE_PANE));
  rs_test_window_close (window);
  rs_test_await (text_view == NULL);
}

int
main (int argc, char **argv)
{
  rs_test_app_init (&argc, &argv);
  g_test_add_func ("/tree/keys", test_tree);
  g_test_add_func ("/tree/pointer", test_tree_pointer);
  g_test_add_func ("/tree/sorting", test_tree_sorting);
  g_test_add_func ("/tree/transforms", test_transforms);
  g_test_add_func ("/tree/tooltip-during-update", test_tooltip_during_update);
  g_test_add_func ("/tree/empty", test_empty_tree);
  g_test_add_data_func ("/tree/growth-keeps-the-place", "tree", test_growth_keeps_the_place);
  g_test_add_func ("/tree/names-keep-the-place", test_names_keep_the_place);
  g_test_add_func ("/tree/deep-stack", test_deep_stack);
  g_test_add_func ("/functions/sort-and-walk", test_functions);
  g_test_add_data_func ("/functions/growth-keeps-the-place", "functions", test_growth_keeps_the_place);
  g_test_add_func ("/functions/new-rows-before-a-reveal", test_new_rows_before_a_reveal);
  g_test_add_func ("/functions/estimates", test_estimates);
  g_test_add_func ("/functions/named-weights", test_named_weights);
  g_test_add_func ("/details/range-and-node", test_details);
  g_test_add_func ("/source/leaves-the-row-in-view", test_source_leaves_the_row_in_view);
  g_test_add_func ("/source/none", test_no_source);
  g_test_add_func ("/source/find-and-step", test_source);
  return g_test_run ();
}
