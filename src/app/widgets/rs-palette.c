/* Colours are made in OKLCH, so that all the fills of a style are equally light and take the same text. */
#include "app/widgets/rs-palette.h"

#include <adwaita.h>
#include <math.h>

#define MIN_TELLING_CATEGORIES 6

typedef struct
{
  double hue;    /* Degrees. */
  double chroma; /* Relative to the style's. */
  double lift;   /* Lightness added to the strong colour, since a dark yellow is no yellow. */
} Tone;

static const Tone category_tones[RS_N_COLORS] = {
  [RS_COLOR_GREY] = { 260, 0.08, 0.04 },      [RS_COLOR_TRANSPARENT] = { 260, 0.05, 0.12 },
  [RS_COLOR_PURPLE] = { 305, 1, -0.08 },      [RS_COLOR_GREEN] = { 148, 1, 0 },
  [RS_COLOR_ORANGE] = { 58, 1.1, 0.04 },      [RS_COLOR_YELLOW] = { 96, 1.2, 0.14 },
  [RS_COLOR_LIGHTBLUE] = { 220, 0.8, 0.08 },  [RS_COLOR_BLUE] = { 256, 1, -0.04 },
  [RS_COLOR_BROWN] = { 65, 0.5, -0.12 },      [RS_COLOR_MAGENTA] = { 340, 1.1, -0.02 },
  [RS_COLOR_RED] = { 25, 1.2, -0.07 },        [RS_COLOR_LIGHTRED] = { 15, 0.7, 0.06 },
  [RS_COLOR_DARKGREY] = { 260, 0.08, -0.16 },
};

static const RsColor state_colors[RS_N_STATES] = {
  [RS_STATE_RUNNING] = RS_COLOR_BLUE,     [RS_STATE_RUNNABLE] = RS_COLOR_ORANGE,
  [RS_STATE_BLOCKED] = RS_COLOR_DARKGREY, [RS_STATE_LOCK] = RS_COLOR_RED,
  [RS_STATE_SLEEP] = RS_COLOR_GREY,       [RS_STATE_IO] = RS_COLOR_PURPLE,
  [RS_STATE_POLL] = RS_COLOR_LIGHTBLUE,   [RS_STATE_CHILD] = RS_COLOR_GREEN,
  [RS_STATE_STOPPED] = RS_COLOR_BROWN,
};

/* Light, then dark, where yellows would be olive. Pink is left to what the search finds. */
static const double hue_angles[2][RS_N_HUES] = {
  { 30, 53, 77, 100, 123, 147, 170, 193, 217, 240, 263, 287 },
  { 10, 28, 45, 305, 150, 165, 182, 200, 220, 242, 263, 285 },
};

static float
encode_srgb (double linear)
{
  linear = CLAMP (linear, 0, 1);
  return linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow (linear, 1 / 2.4) - 0.055;
}

static GdkRGBA
from_oklch (double lightness, double chroma, double hue)
{
  double a = chroma * cos (hue * G_PI / 180), b = chroma * sin (hue * G_PI / 180);
  double l = pow (lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  double m = pow (lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  double s = pow (lightness - 0.0894841775 * a - 1.2914855480 * b, 3);

  return (GdkRGBA){ encode_srgb (4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
                    encode_srgb (-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
                    encode_srgb (-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s), 1 };
}

static GdkRGBA
grey (float level)
{
  return (GdkRGBA){ level, level, level, 1 };
}

static void
fill_neutrals (RsPalette *self)
{
  gboolean dark = self->dark, stark = self->high_contrast;

  self->background = grey (dark ? 0x1e / 255.f : 1);
  self->text = grey (dark ? (stark ? 1 : 0.95f) : (stark ? 0 : 0.12f));
  self->dim_text = grey (dark ? (stark ? 0.9f : 0.66f) : (stark ? 0.15f : 0.42f));
  self->grid = rs_rgba_mix (&self->background, &self->text, stark ? 0.4f : 0.09f);
  self->stripe = rs_rgba_with_alpha (&self->text, stark ? 0.08f : 0.035f);
  self->hover = rs_rgba_with_alpha (&self->text, stark ? 0.22f : 0.12f);
  self->accent = dark ? from_oklch (0.75, 0.12, 252) : from_oklch (0.54, 0.18, 257);
  self->selected = rs_rgba_with_alpha (&self->accent, stark ? 0.32f : 0.18f);
  self->muted = rs_rgba_mix (&self->background, &self->text, dark ? 0.12f : 0.08f);
  self->warning = dark ? from_oklch (0.82, 0.15, 85) : from_oklch (0.56, 0.13, 65);
}

static void
fill_colors (RsPalette *self)
{
  double lightness = self->dark ? (self->high_contrast ? 0.38 : 0.45) : 0.87;
  double chroma = self->dark ? 0.085 : 0.08;

  for (RsColor color = 0; color < RS_N_COLORS; color++)
    {
      const Tone *tone = &category_tones[color];
      double strong = (self->high_contrast && !self->dark ? 0.56 : 0.67) + tone->lift;

      self->fill[color] = from_oklch (lightness + tone->lift / 3, chroma * tone->chroma, tone->hue);
      self->strong[color] = from_oklch (strong, 0.15 * tone->chroma, tone->hue);
    }
  /* A yellow as dark as the other fills is olive. */
  if (self->dark)
    self->fill[RS_COLOR_YELLOW] = from_oklch (lightness + 0.08, 0.115, 78);
  self->fill[RS_COLOR_TRANSPARENT] = self->muted;
  self->strong[RS_COLOR_TRANSPARENT] = rs_rgba_mix (&self->background, &self->text, 0.25f);

  for (RsState state = 0; state < RS_N_STATES; state++)
    self->state[state] = self->strong[state_colors[state]];
  /* Thin hatching must not be taken for a lock's red. */
  self->state[RS_STATE_RUNNABLE] = from_oklch (self->dark ? 0.82 : 0.76, 0.16, 75);
  self->state[RS_STATE_PARKED] = self->dark ? from_oklch (0.5, 0.06, 20) : from_oklch (0.85, 0.06, 20);
  for (guint hue = 0; hue < RS_N_HUES; hue++)
    self->hue[hue] = from_oklch (lightness, chroma * 0.85, hue_angles[!!self->dark][hue]);

  self->counter = from_oklch (self->dark ? 0.7 : 0.6, 0.09, 185);
  self->libc =
      self->dark ? from_oklch (lightness - 0.08, 0.015, 260) : from_oklch (lightness + 0.045, 0.008, 260);
  self->match = from_oklch (self->dark ? 0.5 : 0.82, 0.16, 335);
  self->overhead = from_oklch (self->dark ? 0.84 : 0.4, 0.1, 256);
  self->critical = from_oklch (self->dark ? 0.76 : 0.52, 0.22, 335);
  self->slower = from_oklch (self->dark ? 0.52 : 0.8, 0.13, 55);
  self->faster = from_oklch (self->dark ? 0.5 : 0.8, 0.11, 250);
}

const RsPalette *
rs_palette_get (void)
{
  static RsPalette palettes[2][2];
  AdwStyleManager *styles = adw_style_manager_get_default ();
  gboolean dark = adw_style_manager_get_dark (styles);
  gboolean high_contrast = adw_style_manager_get_high_contrast (styles);
  RsPalette *self = &palettes[!!dark][!!high_contrast];

  if (self->text.alpha == 0)
    {
      self->dark = dark;
      self->high_contrast = high_contrast;
      fill_neutrals (self);
      fill_colors (self);
    }
  return self;
}

gboolean
rs_profile_has_telling_categories (const RsProfile *profile)
{
  return !(profile->meta.flags & RS_PROFILE_RECORDED)
         && profile->categories.rows.length >= MIN_TELLING_CATEGORIES;
}

/* Names that differ in their last letter should not get neighbouring hues. */
static guint32
scatter (const char *name)
{
  return (g_str_hash (name) * 2654435761u) >> 16;
}

GdkRGBA
rs_palette_get_name_fill (const RsPalette *self, const char *name)
{
  /* Nearly every stack has the C library in it, so nothing else may get its colour by chance. */
  if (g_str_has_prefix (name, "libc.so"))
    return self->libc;
  return self->hue[scatter (name) % RS_N_HUES];
}

GdkRGBA
rs_palette_get_func_fill (const RsPalette *self, const RsProfile *profile, const RsFunc *func,
                          RsCategoryIndex category)
{
  RsColor color = category != RS_NONE ? profile->categories.color[category] : RS_COLOR_GREY;
  RsStringIndex home = func->lib != RS_NONE ? profile->libs.name[func->lib] : func->file;
  const char *name = rs_profile_get_string (profile, func->name);
  gboolean telling = rs_profile_has_telling_categories (profile);
  GdkRGBA fill;

  if (color == RS_COLOR_TRANSPARENT && (telling || home == RS_EMPTY_STRING))
    return self->fill[color];
  if (telling)
    fill = self->fill[color];
  else if (home != RS_EMPTY_STRING)
    fill = rs_palette_get_name_fill (self, rs_profile_get_string (profile, home));
  else if (*name == '[' || *name == '(')
    fill = self->fill[RS_COLOR_GREY];
  else
    fill = rs_palette_get_name_fill (self, name);
  return rs_rgba_mix (&fill, &self->background, (scatter (name) >> 4) % 5 * (telling ? 0.04f : 0.08f));
}
