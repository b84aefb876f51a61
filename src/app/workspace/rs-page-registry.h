/* The views that the window hosts. Each is an RsView, made when it is first shown. */
#pragma once

#include "app/stacks/rs-filter-bar.h"

G_BEGIN_DECLS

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
