#include "collector/output/rs-script-tiers.h"

void
rs_frame_set_tier (RsFrame *frame, RsBuilder *builder, RingsideTier tier)
{
  static const struct
  {
    const char *category, *tier;
    RsColor color;
  } tiers[] = {
    [RINGSIDE_TIER_LABEL] = { "Runtime", "", RS_COLOR_BROWN },
    [RINGSIDE_TIER_INTERPRETER] = { "Interpreter", "interpreter", RS_COLOR_MAGENTA },
    [RINGSIDE_TIER_BASELINE] = { "Baseline", "baseline", RS_COLOR_BLUE },
    [RINGSIDE_TIER_OPTIMISED] = { "Optimised", "optimised", RS_COLOR_GREEN },
    [RINGSIDE_TIER_WASM] = { "Wasm", "wasm", RS_COLOR_PURPLE },
    [RINGSIDE_TIER_BUILTIN] = { "Built-in", "builtin", RS_COLOR_LIGHTBLUE },
  };

  frame->tier = rs_builder_intern_string (builder, tiers[tier].tier, -1);
  frame->category = rs_builder_intern_category (builder, tiers[tier].category, tiers[tier].color);
}
