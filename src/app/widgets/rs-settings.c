#include "config.h"

#include "app/widgets/rs-settings.h"

#define G_SETTINGS_ENABLE_BACKEND
#include <gio/gsettingsbackend.h>

#include "collector/host/rs-paths.h"

#define MAX_RECENT 12

static GSettings *
open_settings (void)
{
  g_autofree char *viewer = rs_find_part (RS_PART_VIEWER, NULL);
  g_autofree char *folder = g_path_get_dirname (viewer ?: "");
  g_autofree char *file = g_build_filename (g_get_user_config_dir (), "ringside", "settings.ini", NULL);
  g_autoptr (GSettingsSchemaSource) source =
      g_settings_schema_source_new_from_directory (folder, NULL, FALSE, NULL);
  g_autoptr (GSettingsSchema) schema =
      source != NULL ? g_settings_schema_source_lookup (source, RS_APP_ID, FALSE) : NULL;
  g_autoptr (GSettingsBackend) backend = NULL;

  if (schema == NULL)
    return NULL;
  backend = g_keyfile_settings_backend_new (file, g_settings_schema_get_path (schema), "viewer");
  return g_settings_new_full (schema, backend, NULL);
}

GSettings *
rs_settings_get (void)
{
  static GSettings *settings;

  if (settings == NULL)
    settings = open_settings ();
  return settings;
}

void
rs_settings_set (const char *key, GVariant *value)
{
  g_autoptr (GVariant) new_value = g_variant_ref_sink (value);
  g_autoptr (GVariant) old_value = g_settings_get_value (rs_settings_get (), key);

  if (!g_variant_equal (new_value, old_value))
    g_settings_set_value (rs_settings_get (), key, new_value);
}

static void
rewrite_list (const char *key, const char *item, gboolean keep)
{
  g_auto (GStrv) items = g_settings_get_strv (rs_settings_get (), key);
  const char *kept[MAX_RECENT + 1] = { 0 };
  guint n_kept = 0;

  if (keep)
    kept[n_kept++] = item;
  for (guint i = 0; items[i] != NULL && n_kept < MAX_RECENT; i++)
    if (!g_str_equal (items[i], item))
      kept[n_kept++] = items[i];
  rs_settings_set (key, g_variant_new_strv (kept, n_kept));
}

void
rs_settings_remember (const char *key, const char *item)
{
  if (g_utf8_validate (item, -1, NULL))
    rewrite_list (key, item, TRUE);
}

void
rs_settings_forget (const char *key, const char *item)
{
  rewrite_list (key, item, FALSE);
}
