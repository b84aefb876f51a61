<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/io/github/ringside/Ringside">
    <file>style.css</file>
    <file>rs-function-details.ui</file>
    <file>rs-functions-page.ui</file>
    <file>rs-marker-details.ui</file>
    <file>rs-marker-page.ui</file>
    <file>rs-summary-page.ui</file>
    <file>rs-source-pane.ui</file>
  </gresource>
</gresources>
