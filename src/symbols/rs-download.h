/* Fetches debug files from the debuginfod servers in DEBUGINFOD_URLS. The only code here that uses the
 * network, and it runs only when the user asks. */
#pragma once

#include <gio/gio.h>

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

typedef struct RsDownloader RsDownloader;

RsDownloader *rs_downloader_new (GCancellable *cancellable, GError **error);
void rs_downloader_free (RsDownloader *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsDownloader, rs_downloader_free)

/* The path of the file in debuginfod's cache. G_IO_ERROR_NOT_FOUND if the servers do not have it. */
char *rs_downloader_fetch (RsDownloader *self, const char *build_id, GError **error);

/* ---- For the viewer ---- */

/* The word after `ringside` that runs rs_download_command (). */
#define RS_DOWNLOAD_COMMAND "download-debug-file"

/* The servers to offer, separated by spaces: those of DEBUGINFOD_URLS if it is set, else those that the
 * *.urls files in @folder list, else the known one of the distribution whose os-release has @os_id. NULL if
 * there is none. */
char *rs_choose_debuginfod_servers (const char *folder, const char *os_id);
/* RsLibIndex: the libraries that have code without names, and a build id to ask for. */
GArray *rs_profile_list_nameless_libs (const RsProfile *profile);

/* Fetches the debug files of those libraries into the cache in which rs_profile_symbolicate () looks. After a
 * failure some may be there all the same. It blocks.
 *
 * libdebuginfod takes its servers from the environment, which a process with threads must not change. So the
 * work is done by @ringside, the path of the command. */
gboolean rs_download_debug_files (const RsProfile *profile, const char *servers, const char *ringside,
                                  GCancellable *cancellable, GError **error);
/* Takes a build id. It prints the cause of a failure, and its status is then 1 + the GIOErrorEnum. */
int rs_download_command (int argc, char **argv);

G_END_DECLS
