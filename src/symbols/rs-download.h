/* Fetches debug files from the debuginfod servers in DEBUGINFOD_URLS. The only code here that uses the
 * network, and it runs only when the user asks. */
#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

typedef struct RsDownloader RsDownloader;

RsDownloader *rs_downloader_new (GCancellable *cancellable, GError **error);
void rs_downloader_free (RsDownloader *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsDownloader, rs_downloader_free)

/* The path of the file in debuginfod's cache. G_IO_ERROR_NOT_FOUND if the servers do not have it. */
char *rs_downloader_fetch (RsDownloader *self, const char *build_id, GError **error);

G_END_DECLS
