/* No file depends on the locale, so what Ringside writes into a profile is in English. It is translated when
 * it is shown. Any thread may call these. */
#pragma once

#include <glib.h>
#include <locale.h>

G_BEGIN_DECLS

/* Until rs_i18n_leave_english (), the calling thread's messages and numbers are those of the C locale. */
locale_t rs_i18n_enter_english (void);
void rs_i18n_leave_english (locale_t previous);
/* Whether the thread is between those two. */
gboolean rs_i18n_is_in_english (void);

/* For a sentence with names or figures in it, which no catalogue has. It lasts as long as the process. */
void rs_i18n_remember (const char *english, const char *translated);
/* @english itself, if it is neither remembered nor in the catalogue. */
const char *rs_i18n_translate (const char *english);

G_END_DECLS
