#include "app/stacks/rs-sides-page.h"

#include "app/document/rs-stack-navigation.h"
#include "app/stacks/rs-flame-graph.h"
#include "model/compare/rs-comparison.h"

#define SPACING 8

struct _RsSidesPage
{
  RsView parent_instance;
};

G_DEFINE_FINAL_TYPE (RsSidesPage, rs_sides_page, RS_TYPE_VIEW)

gboolean
rs_sides_page_applies (const RsProfile *profile)
{
  return rs_profile_get_comparison (profile) != NULL;
}

static void
rs_sides_page_constructed (GObject *object)
{
  GtkBox *box = g_object_new (GTK_TYPE_BOX, "homogeneous", TRUE, "spacing", SPACING, "css-classes",
                              (const char *[]){ "background", NULL }, NULL);
  GtkAdjustment *scroll = gtk_adjustment_new (0, 0, 0, 0, 0, 0);

  G_OBJECT_CLASS (rs_sides_page_parent_class)->constructed (object);
  for (RsFlameSide side = RS_FLAME_BEFORE; side <= RS_FLAME_AFTER; side++)
    gtk_box_append (box,
                    g_object_new (GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", GTK_POLICY_NEVER,
                                  "vadjustment", scroll, "child",
                                  rs_flame_graph_new_for_side (rs_view_get_document (object), side), NULL));
  gtk_widget_set_parent (GTK_WIDGET (box), GTK_WIDGET (object));
}

static void
rs_sides_page_class_init (RsSidesPageClass *klass)
{
  G_OBJECT_CLASS (klass)->constructed = rs_sides_page_constructed;
  RS_VIEW_CLASS (klass)->step_match = rs_step_matching_node;
}

static void
rs_sides_page_init (RsSidesPage *self)
{
}
