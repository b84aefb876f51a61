# build-aux/update-po keeps POTFILES, the template and the translations in step with the sources.
i18n = import('i18n')
catalogues = i18n.gettext(meson.project_name(), preset: 'glib',
                          args: ['--add-location=file', '--keyword=rs_builder_add_plural_warning:2,3'])[0]
