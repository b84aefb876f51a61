#include "app/stacks/rs-weight-chooser.h"

#include <glib/gi18n.h>

#include "model/stacks/rs-stack-weights.h"

#define MAX_MENU_ITEMS 1000
#define MAX_LABEL_CHARACTERS 20
#define NARROW_LABEL_CHARACTERS 9

struct _RsWeightChooser
{
  GtkBox parent_instance;

  GtkWidget *buttons[RS_N_BUILTIN_WEIGHTS];
  GtkWidget *menu_button;
  GtkLabel *menu_label;
  GMenu *menu;
  guint n_listed; /* How many weights the menu was made for. A recording only gains weights. */
  gboolean narrow;
};

G_DEFINE_FINAL_TYPE (RsWeightChooser, rs_weight_chooser, GTK_TYPE_BOX)

static const char *const weight_titles[RS_N_BUILTIN_WEIGHTS] = {
  [RS_WEIGHT_CPU] = N_ ("CPU"),
  [RS_WEIGHT_WAIT] = N_ ("Waiting"),
  [RS_WEIGHT_WALL] = N_ ("Wall"),
  [RS_WEIGHT_TRACED] = N_ ("Traced"),
  [RS_WEIGHT_CALLS] = N_ ("Calls"),
  [RS_WEIGHT_BYTES] = N_ ("Allocated"),
  [RS_WEIGHT_RETAINED] = N_ ("Retained"),
  [RS_WEIGHT_SAMPLES] = N_ ("Samples"),
  [RS_WEIGHT_CRITICAL] = N_ ("Critical"),
  [RS_WEIGHT_PEAK] = N_ ("Peak"),
  [RS_WEIGHT_ALLOCATIONS] = N_ ("Allocations"),
};

static void
add_menu_item (RsWeightChooser *self, const RsProfile *profile, RsWeight weight)
{
  g_autofree char *label = rs_weight_dup_label (profile, weight);
  g_autoptr (GString) escaped = g_string_new (label);
  g_autoptr (GMenuItem) item = NULL;

  g_string_replace (escaped, "_", "__", 0); /* One alone marks a mnemonic. */
  item = g_menu_item_new (escaped->str, NULL);
  g_menu_item_set_action_and_target (item, "doc.weight", "s", rs_weight_get_name (profile, weight));
  g_menu_append_item (self->menu, item);
}

void
rs_weight_chooser_update (RsWeightChooser *self, const RsProfile *profile, RsWeight chosen)
{
  g_autoptr (GArray) weights = rs_profile_list_weights (profile);
  gboolean is_offered[RS_N_BUILTIN_WEIGHTS] = { FALSE };
  gboolean is_named = chosen >= RS_N_BUILTIN_WEIGHTS, is_stale = weights->len != self->n_listed;

  if (is_stale)
    g_menu_remove_all (self->menu);
  for (guint i = 0; i < MIN (weights->len, MAX_MENU_ITEMS); i++)
    {
      RsWeight weight = g_array_index (weights, RsWeight, i);

      if (weight < RS_N_BUILTIN_WEIGHTS && !self->narrow)
        is_offered[weight] = TRUE;
      else if (is_stale)
        add_menu_item (self, profile, weight);
    }
  self->n_listed = weights->len;

  for (RsWeight weight = 0; weight < RS_N_BUILTIN_WEIGHTS; weight++)
    {
      g_autofree char *label = rs_weight_dup_label (profile, weight);

      gtk_widget_set_tooltip_text (self->buttons[weight], label);
      gtk_widget_set_visible (self->buttons[weight], is_offered[weight]);
    }
  gtk_widget_set_visible (self->menu_button, g_menu_model_get_n_items (G_MENU_MODEL (self->menu)) > 0);
  /* Translators: a menu of further weights. */
  gtk_label_set_text (self->menu_label, is_named       ? rs_weight_get_name (profile, chosen)
                                        : self->narrow ? _ (weight_titles[chosen])
                                                       : _ ("More"));
  gtk_widget_set_tooltip_text (self->menu_button, self->narrow ? NULL : _ ("The Profile’s Own Weights"));
  (is_named ? gtk_widget_add_css_class : gtk_widget_remove_css_class) (GTK_WIDGET (self->menu_label),
                                                                       "accent");
}

gboolean
rs_weight_chooser_set_narrow (RsWeightChooser *self, gboolean narrow)
{
  if (self->narrow == narrow)
    return FALSE;
  self->narrow = narrow;
  self->n_listed = 0;
  gtk_label_set_width_chars (self->menu_label, narrow ? NARROW_LABEL_CHARACTERS : -1);
  return TRUE;
}

static void
rs_weight_chooser_finalize (GObject *object)
{
  g_object_unref (RS_WEIGHT_CHOOSER (object)->menu);
  G_OBJECT_CLASS (rs_weight_chooser_parent_class)->finalize (object);
}

static void
rs_weight_chooser_class_init (RsWeightChooserClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = rs_weight_chooser_finalize;
}

static void
rs_weight_chooser_init (RsWeightChooser *self)
{
  gtk_widget_add_css_class (GTK_WIDGET (self), "linked");
  for (RsWeight weight = 0; weight < RS_N_BUILTIN_WEIGHTS; weight++)
    {
      self->buttons[weight] = g_object_new (GTK_TYPE_TOGGLE_BUTTON, "label", _ (weight_titles[weight]),
                                            "focus-on-click", FALSE, "visible", FALSE, "action-target",
                                            g_variant_new_string (rs_builtin_weight_names[weight]),
                                            "action-name", "doc.weight", NULL);
      gtk_box_append (GTK_BOX (self), self->buttons[weight]);
    }
  self->menu = g_menu_new ();
  self->menu_label = g_object_new (GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END, "max-width-chars",
                                   MAX_LABEL_CHARACTERS, NULL);
  self->menu_button =
      g_object_new (GTK_TYPE_MENU_BUTTON, "child", self->menu_label, "always-show-arrow", TRUE, "menu-model",
                    self->menu, "focus-on-click", FALSE, "visible", FALSE, NULL);
  gtk_box_append (GTK_BOX (self), self->menu_button);
}
