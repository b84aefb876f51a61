#include "app/workspace/rs-page-tabs.h"

#include <glib/gi18n.h>

struct _RsPageTabs
{
  RsView parent_instance;

  GtkWidget *tabs;
  GtkWidget *menu_button;
  GMenu *menu;
};

G_DEFINE_FINAL_TYPE (RsPageTabs, rs_page_tabs, RS_TYPE_VIEW)

static void
rs_page_tabs_changed (RsView *view, RsChange changes)
{
  RsPageTabs *self = RS_PAGE_TABS (view);
  const RsProfile *profile = rs_document_get_profile (rs_view_get_document (self));
  GtkWidget *tab = gtk_widget_get_first_child (self->tabs);
  int position = 0;

  for (const RsPage *page = rs_pages; (changes & RS_CHANGE_PROFILE) && page->name != NULL; page++)
    {
      g_autofree char *action = g_strconcat ("doc.page::", page->name, NULL);
      gboolean applies = rs_page_applies (page, profile);

      if (applies && !gtk_widget_get_visible (tab))
        g_menu_insert (self->menu, position, _ (page->title), action);
      else if (!applies && gtk_widget_get_visible (tab))
        g_menu_remove (self->menu, position);
      gtk_widget_set_visible (tab, applies);
      position += applies;
      tab = gtk_widget_get_next_sibling (tab);
    }
}

static void
on_active (GtkToggleButton *tab, GParamSpec *pspec, RsPageTabs *self)
{
  if (gtk_toggle_button_get_active (tab))
    gtk_menu_button_set_label (GTK_MENU_BUTTON (self->menu_button), gtk_button_get_label (GTK_BUTTON (tab)));
}

static void
rs_page_tabs_constructed (GObject *object)
{
  G_OBJECT_CLASS (rs_page_tabs_parent_class)->constructed (object);
  rs_page_tabs_changed (RS_VIEW (object), RS_CHANGE_PROFILE);
}

static void
rs_page_tabs_finalize (GObject *object)
{
  g_object_unref (RS_PAGE_TABS (object)->menu);
  G_OBJECT_CLASS (rs_page_tabs_parent_class)->finalize (object);
}

static void
rs_page_tabs_class_init (RsPageTabsClass *klass)
{
  G_OBJECT_CLASS (klass)->constructed = rs_page_tabs_constructed;
  G_OBJECT_CLASS (klass)->finalize = rs_page_tabs_finalize;
  RS_VIEW_CLASS (klass)->changed = rs_page_tabs_changed;
}

static void
rs_page_tabs_init (RsPageTabs *self)
{
  GtkWidget *squeezer = g_object_new (ADW_TYPE_SQUEEZER, "homogeneous", FALSE, NULL);

  self->menu = g_menu_new ();
  self->menu_button =
      g_object_new (GTK_TYPE_MENU_BUTTON, "menu-model", self->menu, "halign", GTK_ALIGN_CENTER, NULL);
  self->tabs =
      g_object_new (GTK_TYPE_BOX, "spacing", 2, "accessible-role", GTK_ACCESSIBLE_ROLE_TAB_LIST, NULL);
  gtk_widget_add_css_class (self->tabs, "page-tabs");
  for (const RsPage *page = rs_pages; page->name != NULL; page++)
    {
      GtkWidget *tab = g_object_new (GTK_TYPE_TOGGLE_BUTTON, "label", _ (page->title), "has-frame", FALSE,
                                     "visible", FALSE, "focus-on-click", FALSE, NULL);

      g_signal_connect (tab, "notify::active", G_CALLBACK (on_active), self);
      gtk_actionable_set_action_target (GTK_ACTIONABLE (tab), "s", page->name);
      gtk_actionable_set_action_name (GTK_ACTIONABLE (tab), "doc.page");
      gtk_box_append (GTK_BOX (self->tabs), tab);
    }
  adw_squeezer_add (ADW_SQUEEZER (squeezer), self->tabs);
  adw_squeezer_add (ADW_SQUEEZER (squeezer), self->menu_button);
  gtk_widget_set_parent (squeezer, GTK_WIDGET (self));
}
