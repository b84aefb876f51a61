#include "model/memory/rs-counter-peak.h"

RsCounterPeak
rs_counter_find_peak (const RsCounter *counter, RsRange range)
{
  const RsCounterSampleTable *samples = &counter->samples;
  RsCounterPeak peak = { 0 };
  double level = 0;

  for (guint32 row = 0; row < samples->rows.length && samples->time_ns[row] < range.end_ns; row++)
    {
      level += samples->delta[row];
      if (level > peak.level
          && (row + 1 == samples->rows.length || samples->time_ns[row + 1] > range.start_ns))
        peak = (RsCounterPeak){ level, MAX (samples->time_ns[row], range.start_ns) };
    }
  return peak;
}
