/* A zoom shortens hundreds of labels anew in every frame, which shaping could not keep up with. So text in
 * the font's own Latin letters is set from a table of glyphs, and only other scripts go through Pango. */
#include "app/widgets/rs-labels.h"

#include <math.h>

#include "model/profile/rs-name-syntax.h"
#include "model/profile/rs-short-names.h"

#define N_FACES 4
#define MAX_CACHED 8192
#define MAX_CHARS 400
#define MIN_KEPT_CHARS 4
#define ELLIPSIS 0x2026

typedef struct
{
  PangoGlyph glyph; /* 0 if the character needs shaping. */
  int advance;
  gboolean known;
} Letter;

typedef struct
{
  PangoAttrList *attributes;
  PangoFont *font;
  int height, baseline; /* Pixels. */
  Letter ascii[128];
  GHashTable *letters; /* Character to Letter. */
  GHashTable *layouts; /* Text to PangoLayout. */
} Face;

struct RsLabels
{
  PangoContext *context;
  guint context_serial;
  Face faces[N_FACES];
  RsProfile *profile;
  GHashTable *short_names; /* A name to its GStrv, whose first string is the key. */
  GString *fitted;
  PangoGlyphString *glyphs;
};

static void
face_clear (Face *face)
{
  g_clear_pointer (&face->attributes, pango_attr_list_unref);
  g_clear_object (&face->font);
  g_clear_pointer (&face->letters, g_hash_table_unref);
  g_clear_pointer (&face->layouts, g_hash_table_unref);
  *face = (Face){ 0 };
}

static PangoLayout *
new_layout (RsLabels *self, Face *face, const char *text, int length)
{
  PangoLayout *layout = pango_layout_new (self->context);

  pango_layout_set_attributes (layout, face->attributes);
  pango_layout_set_single_paragraph_mode (layout, TRUE);
  pango_layout_set_text (layout, text, length);
  return layout;
}

static PangoGlyphItem *
get_only_run (PangoLayout *layout)
{
  GSList *runs = pango_layout_get_line_readonly (layout, 0)->runs;

  return runs != NULL && runs->next == NULL ? runs->data : NULL;
}

static void
face_init (RsLabels *self, Face *face, RsLabelFlags flags)
{
  g_autoptr (PangoLayout) layout = NULL;

  face->attributes = pango_attr_list_new ();
  pango_attr_list_insert (face->attributes, pango_attr_font_features_new ("tnum"));
  pango_attr_list_insert (face->attributes, pango_attr_scale_new (flags & RS_LABEL_SMALL ? 0.85 : 1));
  if (flags & RS_LABEL_BOLD)
    pango_attr_list_insert (face->attributes, pango_attr_weight_new (PANGO_WEIGHT_BOLD));
  face->letters = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  face->layouts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_object_unref);

  layout = new_layout (self, face, "x", 1);
  g_set_object (&face->font, get_only_run (layout)->item->analysis.font);
  pango_layout_get_pixel_size (layout, NULL, &face->height);
  face->baseline = PANGO_PIXELS (pango_layout_get_baseline (layout));
}

static Face *
get_face (RsLabels *self, RsLabelFlags flags)
{
  Face *face = &self->faces[!!(flags & RS_LABEL_BOLD) * 2 + !!(flags & RS_LABEL_SMALL)];
  guint serial = pango_context_get_serial (self->context);

  for (guint i = 0; serial != self->context_serial && i < N_FACES; i++)
    face_clear (&self->faces[i]);
  self->context_serial = serial;
  if (face->attributes == NULL)
    face_init (self, face, flags);
  return face;
}

static gboolean
stands_alone (gunichar c)
{
  return c < 0x250 || (c >= 0x2010 && c <= 0x2027);
}

static void
learn_letter (RsLabels *self, Face *face, gunichar c, Letter *letter)
{
  char text[8];
  int length = g_unichar_to_utf8 (g_unichar_iscntrl (c) ? ' ' : c, text);
  g_autoptr (PangoLayout) layout = new_layout (self, face, text, length);
  PangoGlyphItem *run = get_only_run (layout);

  letter->known = TRUE;
  pango_layout_get_size (layout, &letter->advance, NULL);
  if (stands_alone (c) && run != NULL && run->item->analysis.font == face->font
      && run->glyphs->num_glyphs == 1)
    letter->glyph = run->glyphs->glyphs[0].glyph;
}

static inline const Letter *
get_letter (RsLabels *self, Face *face, gunichar c)
{
  Letter *letter = c < 128 ? &face->ascii[c] : g_hash_table_lookup (face->letters, GUINT_TO_POINTER (c));

  if (letter == NULL)
    {
      letter = g_new0 (Letter, 1);
      g_hash_table_insert (face->letters, GUINT_TO_POINTER (c), letter);
    }
  if (!letter->known)
    learn_letter (self, face, c, letter);
  return letter;
}

/* Where @text stops fitting into @room, in Pango's units. */
static const char *
find_overflow (RsLabels *self, Face *face, const char *text, int room, int *out_width)
{
  int width = 0;

  for (guint n = 0; *text != '\0' && n < MAX_CHARS; text = g_utf8_next_char (text), n++)
    {
      int advance = get_letter (self, face, g_utf8_get_char (text))->advance;

      if (width + advance > room)
        break;
      width += advance;
    }
  if (out_width != NULL)
    *out_width = width;
  return text;
}

static GStrv
get_short_names (RsLabels *self, const char *name)
{
  GStrv forms = g_hash_table_lookup (self->short_names, name);

  if (forms == NULL)
    {
      if (g_hash_table_size (self->short_names) == MAX_CACHED)
        g_hash_table_remove_all (self->short_names);
      forms = rs_list_short_names (self->profile, name);
      g_hash_table_insert (self->short_names, forms[0], forms);
    }
  return forms;
}

/* Addresses share their first digits, so a shortened one is useless. */
static gboolean
is_address (const char *text)
{
  return g_str_has_prefix (text + (*text == '+'), "0x") && strchr (text, ' ') == NULL;
}

/* The longest end of @text that fits into @room. */
static const char *
find_tail (RsLabels *self, Face *face, const char *text, int room)
{
  const char *tail = text + strlen (text);

  for (guint n = 0; tail > text && n < MAX_CHARS / 2; n++)
    {
      const char *previous = g_utf8_prev_char (tail);

      room -= get_letter (self, face, g_utf8_get_char (previous))->advance;
      if (room < 0)
        break;
      tail = previous;
    }
  return tail;
}

const char *
rs_labels_fit (RsLabels *self, const char *text, RsLabelFlags flags, float width)
{
  Face *face = get_face (self, flags);
  int room = CLAMP (width, 0, 100000) * PANGO_SCALE;
  const char *end;

  if (*find_overflow (self, face, text, room, NULL) == '\0')
    return text;
  if (width < RS_LABEL_MIN_WIDTH)
    return "";
  if (flags & RS_LABEL_FUNCTION)
    for (GStrv form = get_short_names (self, text) + 1; *form != NULL; form++)
      {
        text = *form;
        if (*find_overflow (self, face, text, room, NULL) == '\0')
          return text;
      }

  end = find_overflow (self, face, text, room - get_letter (self, face, ELLIPSIS)->advance, NULL);
  if (g_utf8_strlen (text, end - text)
          < MIN_KEPT_CHARS + (g_utf8_get_char (text) == ELLIPSIS) + (glong) strspn (text, "_")
      || is_address (text))
    return "";
  g_string_truncate (self->fitted, 0);
  if (flags & RS_LABEL_FUNCTION)
    rs_name_append_elided (self->fitted, text, end);
  else if (flags & RS_LABEL_MIDDLE)
    {
      int head_width;

      end = find_overflow (self, face, text, room / 3, &head_width);
      g_string_append_unichar (g_string_append_len (self->fitted, text, end - text), ELLIPSIS);
      g_string_append (
          self->fitted,
          find_tail (self, face, end, room - head_width - get_letter (self, face, ELLIPSIS)->advance));
    }
  else
    g_string_append_unichar (g_string_append_len (self->fitted, text, end - text), ELLIPSIS);
  return self->fitted->str;
}

float
rs_labels_measure (RsLabels *self, const char *text, RsLabelFlags flags)
{
  int width;

  find_overflow (self, get_face (self, flags), text, G_MAXINT / 2, &width);
  return PANGO_PIXELS_CEIL (width);
}

/* Fills self->glyphs, unless @text needs shaping. */
static gboolean
set_glyphs (RsLabels *self, Face *face, const char *text)
{
  PangoGlyphInfo *info;

  pango_glyph_string_set_size (self->glyphs, g_utf8_strlen (text, -1));
  for (info = self->glyphs->glyphs; *text != '\0'; text = g_utf8_next_char (text), info++)
    {
      const Letter *letter = get_letter (self, face, g_utf8_get_char (text));

      if (letter->glyph == 0)
        return FALSE;
      *info = (PangoGlyphInfo){ .glyph = letter->glyph, .geometry.width = letter->advance };
    }
  return TRUE;
}

static PangoLayout *
get_layout (RsLabels *self, Face *face, const char *text)
{
  PangoLayout *layout = g_hash_table_lookup (face->layouts, text);

  if (layout == NULL)
    {
      if (g_hash_table_size (face->layouts) == MAX_CACHED)
        g_hash_table_remove_all (face->layouts);
      layout = new_layout (self, face, text, -1);
      g_hash_table_insert (face->layouts, g_strdup (text), layout);
    }
  return layout;
}

float
rs_labels_draw (RsLabels *self, GtkSnapshot *snapshot, const char *text, RsLabelFlags flags,
                const GdkRGBA *color, const graphene_rect_t *box)
{
  const char *fitted = rs_labels_fit (self, text, flags, box->size.width);
  Face *face = get_face (self, flags);
  g_autoptr (GskRenderNode) node = NULL;
  graphene_point_t origin;
  float width, slack;

  if (*fitted == '\0')
    return 0;

  width = rs_labels_measure (self, fitted, flags);
  slack = box->size.width - width;
  origin.x = roundf (box->origin.x
                     + (flags & RS_LABEL_END      ? slack
                        : flags & RS_LABEL_CENTER ? slack / 2
                                                  : 0));
  origin.y = roundf (box->origin.y + (box->size.height - face->height) / 2) + face->baseline;

  if (set_glyphs (self, face, fitted))
    {
      node = gsk_text_node_new (face->font, self->glyphs, color, &origin);
      if (node != NULL)
        gtk_snapshot_append_node (snapshot, node);
    }
  else
    {
      PangoLayout *layout = get_layout (self, face, fitted);

      origin.y -= PANGO_PIXELS (pango_layout_get_baseline (layout));
      gtk_snapshot_save (snapshot);
      gtk_snapshot_translate (snapshot, &origin);
      gtk_snapshot_append_layout (snapshot, layout, color);
      gtk_snapshot_restore (snapshot);
    }
  return width;
}

RsLabels *
rs_labels_new (PangoContext *context)
{
  RsLabels *self = g_new0 (RsLabels, 1);

  self->context = g_object_ref (context);
  self->short_names = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_strfreev);
  self->fitted = g_string_new (NULL);
  self->glyphs = pango_glyph_string_new ();
  return self;
}

void
rs_labels_free (RsLabels *self)
{
  for (guint i = 0; i < N_FACES; i++)
    face_clear (&self->faces[i]);
  g_object_unref (self->context);
  g_clear_pointer (&self->profile, rs_profile_unref);
  g_hash_table_unref (self->short_names);
  g_string_free (self->fitted, TRUE);
  pango_glyph_string_free (self->glyphs);
  g_free (self);
}

void
rs_labels_set_profile (RsLabels *self, RsProfile *profile)
{
  if (self->profile == profile)
    return;
  g_clear_pointer (&self->profile, rs_profile_unref);
  self->profile = rs_profile_ref (profile);
  g_hash_table_remove_all (self->short_names);
}
