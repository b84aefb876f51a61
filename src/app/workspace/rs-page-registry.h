/* The views that the window hosts. Each is an RsView, made when it is first shown. */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

typedef enum
{
  RS_PAGE_WEIGHT = 1 << 0, /* The bar above the page offers the choice of weight, */
  RS_PAGE_INVERT = 1 << 1, /* inversion, */
  RS_PAGE_FRAMES = 1 << 2, /* and the frame filter and the transforms' chips. */
  RS_PAGE_STACKS = RS_PAGE_WEIGHT | RS_PAGE_INVERT | RS_PAGE_FRAMES,
} RsPageFlags;

typedef struct
{
  const char *name;  /* The target of the action "doc.page". */
  const char *title; /* Marked with N_(). */
  GType (*get_type) (void);
  RsPageFlags flags;
  gboolean (*applies) (const RsProfile *profile); /* Whether to offer it; NULL for always. Must be quick. */
} RsPage;

/* In the order of the tabs. It ends with a NULL name. */
extern const RsPage rs_pages[];

static inline gboolean
rs_page_applies (const RsPage *page, const RsProfile *profile)
{
  return page->applies == NULL || page->applies (profile);
}

G_END_DECLS
