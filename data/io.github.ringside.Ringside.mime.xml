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
  <mime-type type="application/x-kcachegrind">
    <comment>Callgrind or Cachegrind profile</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="callgrind.out*"/>
    <glob pattern="cachegrind.out*"/>
    <magic>
      <match type="string" offset="0" value="# callgrind format"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-dhat-profile">
    <comment>DHAT heap profile</comment>
    <sub-class-of type="application/json"/>
    <glob pattern="dhat.out.*"/>
    <glob pattern="dhat-heap.json"/>
  </mime-type>
  <mime-type type="application/x-python-pstats">
    <comment>Python profile statistics</comment>
    <glob pattern="*.pstats"/>
  </mime-type>
  <mime-type type="application/x-speedscope">
    <comment>speedscope profile</comment>
    <sub-class-of type="application/json"/>
    <glob pattern="*.speedscope"/>
    <glob pattern="*.speedscope.json"/>
  </mime-type>
  <mime-type type="application/x-java-flight-recording">
    <comment>Java flight recording</comment>
    <glob pattern="*.jfr"/>
    <magic>
      <match type="string" offset="0" value="FLR\x00\x00"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-perfetto-trace">
    <comment>Perfetto trace</comment>
    <glob pattern="*.pftrace"/>
    <glob pattern="*.perfetto-trace"/>
  </mime-type>
  <mime-type type="application/x-sysprof-capture">
    <comment>Sysprof capture</comment>
    <glob pattern="*.syscap"/>
    <magic>
      <match type="little32" offset="0" value="0xfdca975e"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-simpleperf-trace">
    <comment>simpleperf trace</comment>
    <magic>
      <match type="string" offset="0" value="SIMPLEPERF"/>
    </magic>
  </mime-type>
</mime-info>
