<?xml version="1.0" encoding="UTF-8"?>
<schemalist gettext-domain="ringside">
  <schema id="io.github.ringside.Ringside" path="/io/github/ringside/Ringside/">
    <key name="window-size" type="(ii)">
      <default>(1280, 768)</default>
      <summary>The size of a new window</summary>
    </key>
    <key name="maximized" type="b">
      <default>false</default>
      <summary>Whether a new window is maximized</summary>
    </key>
    <key name="style" type="s">
      <choices>
        <choice value="system"/>
        <choice value="light"/>
        <choice value="dark"/>
      </choices>
      <default>'system'</default>
      <summary>Light, dark, or as the desktop prefers</summary>
    </key>
    <key name="timeline-height" type="i">
      <range min="0" max="100000"/>
      <default>0</default>
      <summary>The most pixels that the timeline takes; 0 goes by the window</summary>
    </key>
    <key name="source-share" type="d">
      <range min="0.1" max="0.9"/>
      <default>0.5</default>
      <summary>The share of the page that the source takes</summary>
    </key>
    <key name="details" type="b">
      <default>false</default>
      <summary>Whether the details are open</summary>
    </key>
    <key name="recent-files" type="as">
      <default>[]</default>
      <summary>Profiles that were opened or saved, the latest first</summary>
    </key>
    <key name="recent-commands" type="as">
      <default>[]</default>
      <summary>Commands that were recorded, the latest first</summary>
    </key>
    <key name="symbol-folders" type="as">
      <default>[]</default>
      <summary>Where else to look for the names of functions</summary>
    </key>
    <key name="source-folders" type="as">
      <default>[]</default>
      <summary>Where else to look for source files</summary>
    </key>
  </schema>
</schemalist>
