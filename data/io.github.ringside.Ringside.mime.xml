<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-ringside-capture">
    <comment>Ringside capture</comment>
    <icon name="io.github.ringside.Ringside"/>
    <glob pattern="*.ringside"/>
    <magic>
      <match type="string" offset="0" value="\x89RINGSIDE\r\n\x1a"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-v8-cpuprofile">
    <comment>V8 CPU profile</comment>
    <sub-class-of type="application/json"/>
    <glob pattern="*.cpuprofile"/>
  </mime-type>
  <mime-type type="application/x-folded-stacks">
    <comment>Folded stacks</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.folded"/>
  </mime-type>
  <mime-type type="application/x-perf-data">
    <comment>Linux perf data</comment>
    <glob pattern="perf.data"/>
    <magic>
      <match type="string" offset="0" value="PERFILE2"/>
    </magic>
  </mime-type>
</mime-info>
