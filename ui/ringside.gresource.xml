<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/io/github/ringside/Ringside">
    <file>style.css</file>
    <file>rs-empty-page.ui</file>
    <file>rs-export-window.ui</file>
    <file>rs-filter-bar.ui</file>
    <file>rs-main-menu.ui</file>
    <file>rs-navigation-bar.ui</file>
    <file>rs-past-runs.ui</file>
    <file>rs-shortcuts.ui</file>
    <file>rs-start-page.ui</file>
    <file>rs-status-bar.ui</file>
    <file>rs-target-picker.ui</file>
    <file>rs-track-chooser.ui</file>
    <file>rs-window.ui</file>
    <file>rs-workspace.ui</file>
    <file alias="icons/scalable/apps/io.github.ringside.Ringside.svg">../data/icons/io.github.ringside.Ringside.svg</file>
    <file>rs-function-details.ui</file>
    <file>rs-functions-page.ui</file>
    <file>rs-marker-details.ui</file>
    <file>rs-marker-page.ui</file>
    <file>rs-summary-page.ui</file>
    <file>rs-source-pane.ui</file>
    <file>rs-source-text.ui</file>
    <file>rs-instruction-view.ui</file>
  </gresource>
</gresources>
