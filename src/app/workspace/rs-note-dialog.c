#include "app/workspace/rs-note-dialog.h"

#include <glib/gi18n.h>

#define FORM_KEY "rs-note-form"
#define ENTRY_CHARS 36

typedef struct
{
  GPtrArray *choices; /* An RsNotes for each, with its one note. */
  GPtrArray *buttons; /* Empty if there is no choice. */
  GtkEditable *entry;
  gboolean is_edit;
} Form;

static void
form_free (gpointer data)
{
  Form *form = data;

  g_ptr_array_unref (form->choices);
  g_ptr_array_unref (form->buttons);
  g_free (form);
}

static RsNote
get_choice (const Form *form)
{
  guint choice = 0;

  while (choice + 1 < form->buttons->len && !gtk_check_button_get_active (form->buttons->pdata[choice]))
    choice++;
  return ((RsNotes *) form->choices->pdata[choice])->notes[0];
}

static char *
dup_text (const Form *form)
{
  return g_strstrip (g_strdup (gtk_editable_get_text (form->entry)));
}

/* Names may have come while the dialog was open, and given the note's function another. */
static guint
find_edited (RsDocument *document, const RsNote *note)
{
  const RsNotes *notes = rs_document_get_notes (document);
  guint found = rs_notes_find (notes, note);

  for (guint i = 0; i < notes->n_notes && found == RS_NONE; i++)
    if (notes->notes[i].pin == note->pin && g_str_equal (notes->notes[i].text, note->text))
      found = i;
  return found;
}

static void
on_response (GtkWidget *view, const char *response, GtkWindow *dialog)
{
  const Form *form = g_object_get_data (G_OBJECT (dialog), FORM_KEY);
  RsDocument *document = rs_view_get_document (view);
  g_autofree char *text = dup_text (form);
  RsNote note = get_choice (form);
  guint edited = form->is_edit ? find_edited (document, &note) : RS_NONE;

  /* The dialog may outlive the window, and GTK 4.8 would leave it pointing there. */
  gtk_window_set_transient_for (dialog, NULL);
  if (edited != RS_NONE)
    note = rs_document_get_notes (document)->notes[edited];
  note.text = text;
  if (g_str_equal (response, "accept"))
    rs_document_edit_notes (document, edited, &note);
  else if (g_str_equal (response, "remove") && edited != RS_NONE)
    {
      rs_document_choose_note (document, edited);
      gtk_widget_activate_action (view, "doc.remove-note", NULL);
    }
}

static void
on_text_changed (AdwMessageDialog *dialog)
{
  g_autofree char *text = dup_text (g_object_get_data (G_OBJECT (dialog), FORM_KEY));

  adw_message_dialog_set_response_enabled (dialog, "accept", *text != '\0');
}

static GtkWidget *
new_place_label (const RsNote *note, const RsProfile *profile)
{
  g_autofree char *place = rs_note_dup_place (note, profile);

  return g_object_new (GTK_TYPE_LABEL, "label", place, "xalign", 0.0f, "ellipsize", PANGO_ELLIPSIZE_MIDDLE,
                       "max-width-chars", ENTRY_CHARS, NULL);
}

static GtkWidget *
new_form (Form *form, const RsNote *choices, guint n_choices, const RsProfile *profile)
{
  GtkBox *box = GTK_BOX (gtk_box_new (GTK_ORIENTATION_VERTICAL, 6));

  form->entry = g_object_new (GTK_TYPE_ENTRY, "activates-default", TRUE, "max-length", RS_MAX_NOTE_CHARS,
                              "max-width-chars", ENTRY_CHARS, "margin-bottom", 6, NULL);
  gtk_accessible_update_property (GTK_ACCESSIBLE (form->entry), GTK_ACCESSIBLE_PROPERTY_LABEL, _ ("Note"),
                                  -1);
  gtk_box_append (box, GTK_WIDGET (form->entry));
  for (guint i = 0; i < n_choices; i++)
    {
      GtkWidget *row = new_place_label (&choices[i], profile);

      g_ptr_array_add (form->choices, rs_notes_new (&choices[i], 1));
      if (n_choices > 1)
        {
          row = g_object_new (GTK_TYPE_CHECK_BUTTON, "child", row, "group",
                              i > 0 ? form->buttons->pdata[0] : NULL, "active", i == 0, NULL);
          g_ptr_array_add (form->buttons, row);
        }
      gtk_box_append (box, row);
    }
  return GTK_WIDGET (box);
}

static void
ask (GtkWidget *view, const RsNote *choices, guint n_choices, gboolean is_edit)
{
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG (adw_message_dialog_new (
      GTK_WINDOW (gtk_widget_get_root (view)), is_edit ? _ ("Edit the Note") : _ ("Add a Note"), NULL));
  Form *form = g_new (Form, 1);

  *form = (Form){ g_ptr_array_new_with_free_func ((GDestroyNotify) rs_notes_unref), g_ptr_array_new (),
                  .is_edit = is_edit };
  g_object_set_data_full (G_OBJECT (dialog), FORM_KEY, form, form_free);
  adw_message_dialog_set_extra_child (
      dialog, new_form (form, choices, n_choices, rs_document_get_profile (rs_view_get_document (view))));
  adw_message_dialog_add_response (dialog, "cancel", _ ("_Cancel"));
  if (is_edit)
    {
      adw_message_dialog_add_response (dialog, "remove", _ ("_Remove"));
      gtk_editable_set_text (form->entry, choices->text);
    }
  adw_message_dialog_add_response (dialog, "accept", is_edit ? _ ("C_hange") : _ ("_Add"));
  adw_message_dialog_set_response_appearance (dialog, "accept", ADW_RESPONSE_SUGGESTED);
  adw_message_dialog_set_default_response (dialog, "accept");
  adw_message_dialog_set_close_response (dialog, "cancel");
  on_text_changed (dialog);
  g_signal_connect_object (form->entry, "changed", G_CALLBACK (on_text_changed), dialog, G_CONNECT_SWAPPED);
  g_signal_connect_object (dialog, "response", G_CALLBACK (on_response), view, G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (dialog));
  gtk_widget_grab_focus (GTK_WIDGET (form->entry));
}

void
rs_ask_to_add_note (gpointer view, const RsNote *choices, guint n_choices)
{
  ask (view, choices, n_choices, FALSE);
}

void
rs_ask_to_edit_note (gpointer view, guint note)
{
  RsDocument *document = rs_view_get_document (view);

  rs_document_choose_note (document, note);
  ask (view, &rs_document_get_notes (document)->notes[note], 1, TRUE);
}
