/* The names that Ringside gives its own markers and categories. Files have them in English. */
#pragma once

#include "model/markers/rs-marker.h"

G_BEGIN_DECLS

/* @string in the user's language if it is such a name, and else as it is. Never for files. */
const char *rs_profile_translate_name (const RsProfile *profile, RsStringIndex string);

static inline const char *
rs_profile_get_category_title (const RsProfile *profile, RsCategoryIndex category)
{
  return rs_profile_translate_name (profile, profile->categories.name[category]);
}

static inline const char *
rs_marker_get_title (const RsProfile *profile, RsMarkerRef marker)
{
  return rs_profile_translate_name (profile, profile->threads[marker.thread]->markers.name[marker.row]);
}

G_END_DECLS
