#include "app/listings/rs-listing-page.h"

#include <glib/gi18n.h>

#include "app/listings/rs-job-chart.h"
#include "app/listings/rs-listing-table.h"

#define MAX_KINDS 3

#define RS_TYPE_LISTING_PAGE (rs_listing_page_get_type ())
G_DECLARE_DERIVABLE_TYPE (RsListingPage, rs_listing_page, RS, LISTING_PAGE, RsView)

struct _RsListingPageClass
{
  RsViewClass parent_class;

  const RsListingKind *const *kinds; /* It ends with NULL. */
};

typedef struct
{
  GtkWidget *buttons[MAX_KINDS];
  GtkStack *tables;
  GtkWidget *jobs;
  GSimpleAction *action;
  const RsListingKind *kind;
} RsListingPagePrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (RsListingPage, rs_listing_page, RS_TYPE_VIEW)

static const RsListingKind *const wait_kinds[] = { &rs_lock_listing, &rs_turn_listing, NULL };
static const RsListingKind *const process_kinds[] = { &rs_process_listing, &rs_thread_listing,
                                                      &rs_syscall_listing, NULL };

static const RsListingKind *
find_first (const RsListingKind *const *kinds, const RsProfile *profile)
{
  while (*kinds != NULL && !(*kinds)->applies (profile))
    kinds++;
  return *kinds;
}

gboolean
rs_waits_page_applies (const RsProfile *profile)
{
  return find_first (wait_kinds, profile) != NULL;
}

gboolean
rs_processes_page_applies (const RsProfile *profile)
{
  return find_first (process_kinds, profile) != NULL;
}

/* NULL if none applies. */
static RsView *
get_table (gpointer self)
{
  RsListingPagePrivate *priv = rs_listing_page_get_instance_private (self);

  return RS_VIEW (gtk_stack_get_visible_child (priv->tables));
}

static void
show_matches (RsListingPage *self)
{
  rs_view_set_match_summary (self, rs_view_get_match_summary (get_table (self)));
}

static void
show_kind (RsListingPage *self, const RsListingKind *kind)
{
  RsListingPagePrivate *priv = rs_listing_page_get_instance_private (self);

  if (gtk_stack_get_child_by_name (priv->tables, kind->name) == NULL)
    {
      GtkWidget *table = rs_listing_table_new (rs_view_get_document (self), kind);

      g_signal_connect_object (table, "notify::match-summary", G_CALLBACK (show_matches), self,
                               G_CONNECT_SWAPPED);
      gtk_stack_add_named (priv->tables, table, kind->name);
    }
  priv->kind = kind;
  gtk_stack_set_visible_child_name (priv->tables, kind->name);
  gtk_widget_set_visible (priv->jobs, kind == &rs_process_listing);
  g_simple_action_set_state (priv->action, g_variant_new_string (kind->name));
  show_matches (self);
}

static void
on_chosen (RsListingPage *self, GVariant *name)
{
  const RsProfile *profile = rs_document_get_profile (rs_view_get_document (self));

  for (const RsListingKind *const *kind = RS_LISTING_PAGE_GET_CLASS (self)->kinds; *kind != NULL; kind++)
    if (g_str_equal ((*kind)->name, g_variant_get_string (name, NULL)) && (*kind)->applies (profile))
      {
        show_kind (self, *kind);
        gtk_widget_grab_focus (GTK_WIDGET (self));
      }
}

static void
rs_listing_page_changed (RsView *view, RsChange changes)
{
  RsListingPage *self = RS_LISTING_PAGE (view);
  RsListingPagePrivate *priv = rs_listing_page_get_instance_private (self);
  const RsListingKind *const *kinds = RS_LISTING_PAGE_GET_CLASS (self)->kinds;
  const RsProfile *profile = rs_document_get_profile (rs_view_get_document (self));

  if (!(changes & RS_CHANGE_PROFILE))
    return;
  for (guint i = 0; kinds[i] != NULL; i++)
    gtk_widget_set_visible (priv->buttons[i], kinds[i]->applies (profile));
  if (priv->kind == NULL || !priv->kind->applies (profile))
    show_kind (self, find_first (kinds, profile) ?: kinds[0]);
}

static void
rs_listing_page_step_match (RsView *view, int direction)
{
  RS_VIEW_GET_CLASS (get_table (view))->step_match (get_table (view), direction);
}

static void
rs_listing_page_show_pane (RsView *view, const char *name)
{
  gtk_widget_activate_action (GTK_WIDGET (view), "listing.view", "s", name);
}

static const char *
rs_listing_page_get_pane (RsView *view)
{
  RsListingPagePrivate *priv = rs_listing_page_get_instance_private (RS_LISTING_PAGE (view));

  return gtk_stack_get_visible_child_name (priv->tables);
}

static gboolean
rs_listing_page_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (GTK_WIDGET (get_table (widget)));
}

static GtkWidget *
new_bar (RsListingPage *self)
{
  RsListingPagePrivate *priv = rs_listing_page_get_instance_private (self);
  const RsListingKind *const *kinds = RS_LISTING_PAGE_GET_CLASS (self)->kinds;
  GtkWidget *bar = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 2);

  gtk_widget_add_css_class (bar, "marker-bar");
  for (guint i = 0; kinds[i] != NULL; i++)
    {
      priv->buttons[i] = g_object_new (GTK_TYPE_TOGGLE_BUTTON, "label", _ (kinds[i]->title), "has-frame",
                                       FALSE, "action-target", g_variant_new_string (kinds[i]->name),
                                       "action-name", "listing.view", NULL);
      gtk_box_append (GTK_BOX (bar), priv->buttons[i]);
    }
  return bar;
}

static void
rs_listing_page_constructed (GObject *object)
{
  RsListingPage *self = RS_LISTING_PAGE (object);
  RsListingPagePrivate *priv = rs_listing_page_get_instance_private (self);
  g_autoptr (GSimpleActionGroup) actions = g_simple_action_group_new ();
  g_autoptr (GSimpleAction) action =
      g_simple_action_new_stateful ("view", G_VARIANT_TYPE_STRING, g_variant_new_string (""));
  GtkBox *column = GTK_BOX (gtk_box_new (GTK_ORIENTATION_VERTICAL, 0));

  G_OBJECT_CLASS (rs_listing_page_parent_class)->constructed (object);
  priv->action = action;
  g_signal_connect_swapped (action, "change-state", G_CALLBACK (on_chosen), self);
  g_action_map_add_action (G_ACTION_MAP (actions), G_ACTION (action));
  gtk_widget_insert_action_group (GTK_WIDGET (self), "listing", G_ACTION_GROUP (actions));

  priv->tables =
      g_object_new (GTK_TYPE_STACK, "vexpand", TRUE, "hhomogeneous", FALSE, "vhomogeneous", FALSE, NULL);
  priv->jobs = rs_job_chart_new_scrolled (rs_view_get_document (self));
  gtk_box_append (column, new_bar (self));
  gtk_box_append (column, priv->jobs);
  gtk_box_append (column, GTK_WIDGET (priv->tables));
  gtk_widget_set_parent (GTK_WIDGET (column), GTK_WIDGET (self));
  rs_listing_page_changed (RS_VIEW (self), RS_CHANGE_PROFILE);
}

static void
rs_listing_page_class_init (RsListingPageClass *klass)
{
  G_OBJECT_CLASS (klass)->constructed = rs_listing_page_constructed;
  GTK_WIDGET_CLASS (klass)->grab_focus = rs_listing_page_grab_focus;
  RS_VIEW_CLASS (klass)->changed = rs_listing_page_changed;
  RS_VIEW_CLASS (klass)->step_match = rs_listing_page_step_match;
  RS_VIEW_CLASS (klass)->show_pane = rs_listing_page_show_pane;
  RS_VIEW_CLASS (klass)->get_pane = rs_listing_page_get_pane;
}

static void
rs_listing_page_init (RsListingPage *self)
{
}

/* ---- The two pages ---- */

typedef RsListingPage RsWaitsPage, RsProcessesPage;
typedef RsListingPageClass RsWaitsPageClass, RsProcessesPageClass;

G_DEFINE_FINAL_TYPE (RsWaitsPage, rs_waits_page, RS_TYPE_LISTING_PAGE)
G_DEFINE_FINAL_TYPE (RsProcessesPage, rs_processes_page, RS_TYPE_LISTING_PAGE)

static void
rs_waits_page_class_init (RsWaitsPageClass *klass)
{
  klass->kinds = wait_kinds;
}

static void
rs_waits_page_init (RsWaitsPage *self)
{
}

static void
rs_processes_page_class_init (RsProcessesPageClass *klass)
{
  klass->kinds = process_kinds;
}

static void
rs_processes_page_init (RsProcessesPage *self)
{
}
