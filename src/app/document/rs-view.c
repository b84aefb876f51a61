#include "app/document/rs-view.h"

#include "app/document/rs-empty-page.h"

typedef struct
{
  RsDocument *document;
  RsChange pending;
  GtkWidget *empty_page;
  char *match_summary;
} RsViewPrivate;

enum
{
  PROP_DOCUMENT = 1,
  PROP_MATCH_SUMMARY,
  N_PROPS,
};

static GParamSpec *properties[N_PROPS];

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (RsView, rs_view, GTK_TYPE_WIDGET)

static void
on_document_changed (RsView *self, RsChange changes)
{
  RsViewPrivate *priv = rs_view_get_instance_private (self);

  priv->pending |= changes;
  if (priv->pending == 0 || !gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;

  changes = priv->pending;
  priv->pending = 0;
  if (RS_VIEW_GET_CLASS (self)->changed != NULL)
    RS_VIEW_GET_CLASS (self)->changed (self, changes);
}

static void
rs_view_map (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (rs_view_parent_class)->map (widget);
  on_document_changed (RS_VIEW (widget), 0);
}

static void
rs_view_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  RsViewPrivate *priv = rs_view_get_instance_private (RS_VIEW (object));

  if (id == PROP_DOCUMENT)
    g_value_set_object (value, priv->document);
  else
    g_value_set_string (value, priv->match_summary);
}

static void
rs_view_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  RsViewPrivate *priv = rs_view_get_instance_private (RS_VIEW (object));

  priv->document = g_value_dup_object (value);
  g_signal_connect_object (priv->document, "changed", G_CALLBACK (on_document_changed), object,
                           G_CONNECT_SWAPPED);
}

static void
rs_view_dispose (GObject *object)
{
  RsViewPrivate *priv = rs_view_get_instance_private (RS_VIEW (object));
  GtkWidget *child;

  priv->empty_page = NULL;
  while ((child = gtk_widget_get_first_child (GTK_WIDGET (object))) != NULL)
    gtk_widget_unparent (child);

  G_OBJECT_CLASS (rs_view_parent_class)->dispose (object);
}

static void
rs_view_finalize (GObject *object)
{
  RsViewPrivate *priv = rs_view_get_instance_private (RS_VIEW (object));

  g_clear_object (&priv->document);
  g_free (priv->match_summary);

  G_OBJECT_CLASS (rs_view_parent_class)->finalize (object);
}

static void
rs_view_class_init (RsViewClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  object_class->get_property = rs_view_get_property;
  object_class->set_property = rs_view_set_property;
  object_class->dispose = rs_view_dispose;
  object_class->finalize = rs_view_finalize;
  widget_class->map = rs_view_map;

  properties[PROP_DOCUMENT] =
      g_param_spec_object ("document", NULL, NULL, RS_TYPE_DOCUMENT,
                           G_PARAM_READWRITE | G_PARAM_CONSTRUCT_ONLY | G_PARAM_STATIC_STRINGS);
  properties[PROP_MATCH_SUMMARY] =
      g_param_spec_string ("match-summary", NULL, NULL, NULL, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
  g_object_class_install_properties (object_class, N_PROPS, properties);

  gtk_widget_class_set_layout_manager_type (widget_class, GTK_TYPE_BIN_LAYOUT);
}

static void
rs_view_init (RsView *self)
{
  RsViewPrivate *priv = rs_view_get_instance_private (self);

  priv->pending = RS_CHANGE_ALL;
}

GtkWidget *
rs_view_new (GType type, RsDocument *document)
{
  return g_object_new (type, "document", document, NULL);
}

RsDocument *
rs_view_get_document (gpointer view)
{
  RsViewPrivate *priv = rs_view_get_instance_private (RS_VIEW (view));

  return priv->document;
}

RsLabels *
rs_view_get_labels (gpointer view)
{
  RsLabels *labels = g_object_get_data (view, "rs-labels");

  if (labels == NULL)
    {
      labels = rs_labels_new (gtk_widget_get_pango_context (view));
      g_object_set_data_full (view, "rs-labels", labels, (GDestroyNotify) rs_labels_free);
    }
  rs_labels_set_profile (labels, rs_document_get_profile (rs_view_get_document (view)));
  return labels;
}

void
rs_view_set_empty (gpointer view, const char *title)
{
  RsViewPrivate *priv = rs_view_get_instance_private (RS_VIEW (view));

  if (title == NULL)
    {
      g_clear_pointer (&priv->empty_page, gtk_widget_unparent);
      return;
    }
  if (priv->empty_page == NULL)
    {
      priv->empty_page = rs_view_new (RS_TYPE_EMPTY_PAGE, priv->document);
      gtk_widget_set_parent (priv->empty_page, view);
    }
  rs_empty_page_set_title (RS_EMPTY_PAGE (priv->empty_page), title);
}

void
rs_view_set_match_summary (gpointer view, const char *summary)
{
  RsViewPrivate *priv = rs_view_get_instance_private (RS_VIEW (view));

  if (g_strcmp0 (summary, priv->match_summary) == 0)
    return;
  g_free (priv->match_summary);
  priv->match_summary = g_strdup (summary);
  g_object_notify_by_pspec (view, properties[PROP_MATCH_SUMMARY]);
}

const char *
rs_view_get_match_summary (gpointer view)
{
  RsViewPrivate *priv = rs_view_get_instance_private (RS_VIEW (view));

  return priv->match_summary;
}

void
rs_box_remove_all (GtkBox *box)
{
  GtkWidget *child;

  while ((child = gtk_widget_get_first_child (GTK_WIDGET (box))) != NULL)
    gtk_box_remove (box, child);
}

void
rs_paned_lay_out_fully (GtkPaned *paned)
{
  g_signal_connect (paned, "notify::position", G_CALLBACK (gtk_widget_queue_resize), NULL);
}
