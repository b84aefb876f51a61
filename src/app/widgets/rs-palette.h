/* The colours of charts, for the light, dark and high-contrast styles. Main thread only. */
#pragma once

#include <gtk/gtk.h>

#include "app/widgets/rs-pixel-grid.h"
#include "model/stacks/rs-call-paths.h"
#include "model/stacks/rs-shown-state.h"

G_BEGIN_DECLS

#define RS_N_HUES 12

typedef struct
{
  gboolean dark;
  gboolean high_contrast;

  GdkRGBA background;
  GdkRGBA text; /* Also readable on every fill. */
  GdkRGBA dim_text;
  GdkRGBA grid;
  GdkRGBA stripe;   /* Translucent: alternate rows, group headings. */
  GdkRGBA hover;    /* Translucent. */
  GdkRGBA accent;   /* The outline of the selection; links. */
  GdkRGBA selected; /* Translucent: behind a selected row. */
  GdkRGBA match;    /* The fill of what the search finds. */
  GdkRGBA muted;    /* The fill of what it does not. */
  GdkRGBA warning;
  GdkRGBA overhead; /* Running in the kernel or a garbage collector. */
  GdkRGBA critical; /* The line of the critical path. */
  GdkRGBA counter;  /* A recording's graphs, in a hue that no state has. */
  GdkRGBA libc;     /* A fill. */
  GdkRGBA slower;   /* Fills, for comparisons. */
  GdkRGBA faster;

  GdkRGBA fill[RS_N_COLORS];   /* Boxes that carry text. */
  GdkRGBA strong[RS_N_COLORS]; /* Graphs, ticks and swatches. */
  GdkRGBA state[RS_N_SHOWN_STATES];
  GdkRGBA hue[RS_N_HUES]; /* Fills. */
} RsPalette;

/* That of the current style. It lives for ever, and another style has another address. */
const RsPalette *rs_palette_get (void);

/* Whether categories say more than whose code it is, the user's or the kernel's. */
gboolean rs_profile_has_telling_categories (const RsProfile *profile);

/* A fill that depends on @name alone, so it is the same in every run. */
GdkRGBA rs_palette_get_name_fill (const RsPalette *self, const char *name);
/* A function's fill: its category's, or where that says nothing, a hue for its library or file in a shade
 * for its name. */
GdkRGBA rs_palette_get_func_fill (const RsPalette *self, const RsProfile *profile, const RsFunc *func,
                                  RsCategoryIndex category);

static inline GdkRGBA
rs_rgba_mix (const GdkRGBA *from, const GdkRGBA *to, float share)
{
  return (GdkRGBA){ from->red + (to->red - from->red) * share,
                    from->green + (to->green - from->green) * share,
                    from->blue + (to->blue - from->blue) * share, from->alpha };
}

/* A state's colour, for a box that carries text. */
static inline GdkRGBA
rs_palette_get_state_fill (const RsPalette *self, RsShownState state)
{
  return rs_rgba_mix (&self->state[state], &self->background, 0.6f);
}

static inline GdkRGBA
rs_rgba_with_alpha (const GdkRGBA *color, float alpha)
{
  return (GdkRGBA){ color->red, color->green, color->blue, alpha };
}

G_END_DECLS
