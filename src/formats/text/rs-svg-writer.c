#include "formats/text/rs-svg-writer.h"

#include "formats/io/rs-json-writer.h"
#include "model/base/rs-units.h"
#include "model/profile/rs-short-names.h"
#include "model/stacks/rs-flame-layout.h"

#define GRAPH_WIDTH 1200
#define MARGIN 10
#define HEADER_HEIGHT 52
#define ROW_HEIGHT 17
#define MIN_BOX_WIDTH 0.1
/* Browsers give up on pictures much taller than this makes. */
#define MAX_ROWS 1500
/* Labels are in a monospaced font, so that their width is known without one. */
#define GLYPH_WIDTH 6.7
#define LABEL_INSET 3

static const char style[] = "<style>\n"
                            "text { font: 11px monospace; fill: #1c1c1c; pointer-events: none }\n"
                            ".heading { font: bold 15px sans-serif }\n"
                            ".note { font: 12px sans-serif; fill: #555 }\n"
                            "#search { pointer-events: auto; cursor: pointer; text-anchor: end }\n"
                            "#boxes g { cursor: pointer }\n"
                            "#boxes rect { stroke: #fff; stroke-width: 0.25 }\n"
                            "#boxes g:hover rect { stroke: #1c1c1c; stroke-width: 0.6 }\n"
                            "#boxes .found rect { fill: #d98cf2 }\n"
                            "#boxes .caller { opacity: 0.55 }\n"
                            "</style>\n";

/* No text of the profile is in the script. It reads names from the elements, and sets only their text. */
/* clang-format off */
static const char script[] =
  "<script><![CDATA[\n"
  "const width = " G_STRINGIFY (GRAPH_WIDTH) ", charWidth = " G_STRINGIFY (GLYPH_WIDTH) ";\n"
  "const inset = " G_STRINGIFY (LABEL_INSET) ";\n"
  "const boxes = Array.from(document.querySelectorAll('#boxes g'), (group) => {\n"
  "  const [title, rect, label] = group.children;\n"
  "  const [x, y, w] = ['x', 'y', 'width'].map((name) => Number(rect.getAttribute(name)));\n"
  "  return { group, rect, label, x, y, w, name: title.textContent.split('\\n')[0] };\n"
  "});\n"
  "function zoom(target) {\n"
  "  const scale = width / target.w, slack = 0.002;\n"
  "  for (const box of boxes) {\n"
  "    const x = Math.max(box.x - target.x, 0);\n"
  "    const w = Math.min(box.x + box.w - target.x, target.w) - x;\n"
  "    box.group.style.display = w > slack ? '' : 'none';\n"
  "    if (w <= slack) continue;\n"
  "    const room = Math.floor((w * scale - 2 * inset) / charWidth), letters = Array.from(box.name);\n"
  "    box.group.classList.toggle('caller', box.y > target.y);\n"
  "    box.rect.setAttribute('x', x * scale);\n"
  "    box.rect.setAttribute('width', w * scale);\n"
  "    box.label.setAttribute('x', x * scale + inset);\n"
  "    box.label.textContent =\n"
  "      room < 3 ? '' : letters.length <= room ? box.name : letters.slice(0, room - 1).join('') + '…';\n"
  "  }\n"
  "}\n"
  "const button = document.getElementById('search'), caption = button.textContent;\n"
  "function search(term) {\n"
  "  const found = boxes.filter((box) => {\n"
  "    const matches = term !== '' && box.name.toLowerCase().includes(term.toLowerCase());\n"
  "    return box.group.classList.toggle('found', matches);\n"
  "  });\n"
  "  let covered = 0, reached = 0;\n"
  "  for (const box of found.sort((a, b) => a.x - b.x)) {\n"
  "    covered += Math.max(box.x + box.w - Math.max(box.x, reached), 0);\n"
  "    reached = Math.max(reached, box.x + box.w);\n"
  "  }\n"
  "  button.textContent = term === '' ? caption : `${term}: ${(100 * covered / width).toFixed(1)}%`;\n"
  "}\n"
  "for (const box of boxes) box.group.addEventListener('click', () => zoom(box));\n"
  "button.addEventListener('click', () => search(prompt(caption) ?? ''));\n"
  "addEventListener('keydown', (event) => {\n"
  "  if (event.key === 'Escape' && boxes.length > 0) zoom(boxes[0]), search('');\n"
  "});\n"
  "]]></script>\n";
/* clang-format on */

/* Hue and saturation. Code of no known kind has the warm colours that gave flame graphs their name. */
static const struct
{
  int hue, saturation;
} tones[RS_N_COLORS] = {
  [RS_COLOR_GREY] = { 28, 90 },       [RS_COLOR_TRANSPARENT] = { 220, 8 }, [RS_COLOR_PURPLE] = { 265, 70 },
  [RS_COLOR_GREEN] = { 125, 50 },     [RS_COLOR_ORANGE] = { 14, 90 },      [RS_COLOR_YELLOW] = { 46, 90 },
  [RS_COLOR_LIGHTBLUE] = { 192, 70 }, [RS_COLOR_BLUE] = { 214, 80 },       [RS_COLOR_BROWN] = { 30, 35 },
  [RS_COLOR_MAGENTA] = { 325, 70 },   [RS_COLOR_RED] = { 0, 80 },          [RS_COLOR_LIGHTRED] = { 350, 75 },
  [RS_COLOR_DARKGREY] = { 220, 12 },
};

typedef struct
{
  RsJsonWriter *out;
  RsCallTree *tree;
  guint32 n_rows;
  const guint8 *found_funcs;
} Graph;

/* At most @max_chars of @text, with an ellipsis if it was longer. XML 1.0 cannot hold control characters even
 * as references, which g_markup_escape_text () would write. */
static void
write_text (RsJsonWriter *out, const char *text, glong max_chars)
{
  g_autoptr (GString) plain = g_string_new (NULL);
  g_autofree char *escaped = NULL;

  for (const char *at = text; *at != '\0' && max_chars > 0; at = g_utf8_next_char (at), max_chars--)
    {
      gunichar c = g_utf8_get_char (at);

      if (max_chars == 1 && *g_utf8_next_char (at) != '\0')
        g_string_append (plain, "…");
      else
        g_string_append_unichar (plain, g_unichar_iscntrl (c) || c == 0xfffe || c == 0xffff ? ' ' : c);
    }
  escaped = g_markup_escape_text (plain->str, plain->len);
  rs_json_writer_append (out, escaped, -1);
}

static void
write_attribute (RsJsonWriter *out, const char *name, double value)
{
  char figure[G_ASCII_DTOSTR_BUF_SIZE];

  rs_json_writer_printf (out, " %s=\"%s\"", name, g_ascii_formatd (figure, sizeof figure, "%.7g", value));
}

static char *
name_box (const Graph *graph, const RsFlameBox *box, const RsCallNode *node)
{
  if (box->node == RS_NODE_TOP)
    return g_strdup ("all");
  if (box->n_nodes > 1)
    return g_strdup_printf ("%u small functions", box->n_nodes);
  return g_strdup (rs_call_paths_get_func_name (rs_call_tree_get_paths (graph->tree), node->func));
}

static void
write_box (const Graph *graph, const RsFlameBox *box)
{
  RsJsonWriter *out = graph->out;
  const RsStackWeights *weights = rs_call_tree_get_weights (graph->tree);
  RsCallNode node = rs_call_tree_get_node (graph->tree, box->node);
  double whole = rs_call_tree_get_node (graph->tree, RS_NODE_TOP).total;
  double total = box->n_nodes > 1 ? whole * box->width / GRAPH_WIDTH : node.total;
  g_autofree char *name = name_box (graph, box, &node);
  RsColor color = box->node == RS_NODE_TOP || box->n_nodes > 1
                      ? RS_COLOR_TRANSPARENT
                      : weights->profile->categories.color[node.category];
  guint shade = g_str_hash (name);
  guint y = (graph->n_rows - 1 - box->row) * ROW_HEIGHT;
  glong room = (glong) ((box->width - 2 * LABEL_INSET) / GLYPH_WIDTH);
  g_autofree char *label = rs_fit_name (name, room >= 3 ? room : 0);
  gboolean is_found = box->node != RS_NODE_TOP && box->n_nodes == 1 && graph->found_funcs[node.func];

  rs_json_writer_append (out, is_found ? "<g class=\"found\"><title>" : "<g><title>", -1);
  write_text (out, name, G_MAXLONG);
  rs_json_writer_append (out, "\n", 1);
  write_text (out,
              rs_format_estimate (total, box->n_nodes > 1 ? 0 : node.estimated.total, weights->unit).text,
              G_MAXLONG);
  rs_json_writer_printf (out, " (%s)</title><rect", rs_format_share (total, whole).text);
  write_attribute (out, "x", box->x);
  write_attribute (out, "width", box->width);
  rs_json_writer_printf (out, " y=\"%u\" height=\"%d\" fill=\"hsl(%u,%d%%,%u%%)\"/><text y=\"%u\"", y,
                         ROW_HEIGHT - 1, (tones[color].hue + 352 + shade % 17) % 360, tones[color].saturation,
                         64 + shade / 17 % 16, y + ROW_HEIGHT - 5);
  write_attribute (out, "x", box->x + LABEL_INSET);
  rs_json_writer_append (out, ">", 1);
  write_text (out, label, G_MAXLONG);
  rs_json_writer_append (out, "</text></g>\n", -1);
}

static void
write_line_of_text (RsJsonWriter *out, const char *attributes, int x, int y, const char *text)
{
  rs_json_writer_printf (out, "<text %s x=\"%d\" y=\"%d\">", attributes, x, y);
  write_text (out, text, 120);
  rs_json_writer_append (out, "</text>\n", -1);
}

static void
write_header (const Graph *graph, RsWeight weight)
{
  const RsStackWeights *weights = rs_call_tree_get_weights (graph->tree);
  const char *product = rs_profile_get_string (weights->profile, weights->profile->meta.product);
  g_autofree char *label = rs_weight_dup_label (weights->profile, weight);
  g_autofree char *estimate =
      weights->total_estimated != 0 ? g_strdup_printf (
          ", of which %s has estimated stacks",
          rs_format_estimate (weights->total_estimated, weights->total_estimated, weights->unit).text)
                                    : g_strdup ("");
  g_autofree char *heading =
      g_strdup_printf ("%s%s%s, %s%s", product, *product != '\0' ? ": " : "", label,
                       rs_format_weight (weights->total, weights->unit).text, estimate);
  g_autofree char *note = graph->n_rows < MAX_ROWS
                              ? g_strdup ("Click a function to zoom in, and the bottom row to zoom out.")
                              : g_strdup_printf ("Calls more than %d deep are left out.", MAX_ROWS - 1);
  int width = GRAPH_WIDTH + 2 * MARGIN;
  guint height = HEADER_HEIGHT + graph->n_rows * ROW_HEIGHT + MARGIN;

  rs_json_writer_printf (
      graph->out,
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\">\n"
      "%s<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
      width, height, width, height, style);
  write_line_of_text (graph->out, "class=\"heading\"", MARGIN, 22, heading);
  write_line_of_text (graph->out, "class=\"note\"", MARGIN, 40, note);
  write_line_of_text (graph->out, "class=\"note\" id=\"search\"", MARGIN + GRAPH_WIDTH, 40, "Search");
}

static RsCallTree *
make_tree (const RsProfile *profile, const RsSaveOptions *options)
{
  g_autofree RsThreadIndex *threads = rs_profile_list_threads (profile);
  g_autoptr (RsCallPaths) paths = rs_save_options_ref_paths (options, profile);
  g_autoptr (RsStackWeights) weights = NULL;

  weights = rs_save_options_weigh (
      options, profile,
      options->part ?: &(RsScope){ threads, profile->n_threads, RS_RANGE_ALL, options->weight });
  return rs_call_tree_new (paths, weights, options->inverted);
}

gboolean
rs_svg_write (const RsProfile *profile, GOutputStream *stream, const RsSaveOptions *options, GError **error)
{
  g_autoptr (RsCallTree) tree = make_tree (profile, options);
  g_autoptr (RsFlameLayout) layout = rs_flame_layout_new (tree, NULL, NULL);
  RsFlameViewport viewport = { RS_FLAME_EXTENT_ALL, GRAPH_WIDTH, MIN_BOX_WIDTH, 0, MAX_ROWS };
  g_autoptr (GArray) boxes = rs_flame_layout_get_boxes (layout, &viewport);
  g_autofree guint8 *found_funcs =
      rs_call_paths_search_funcs (rs_call_tree_get_paths (tree), options->search ?: "");
  g_auto (RsJsonWriter) out = { 0 };
  Graph graph = { &out, tree, boxes->len > 0 ? g_array_index (boxes, RsFlameBox, boxes->len - 1).row + 1 : 0,
                  found_funcs };
  /* The figures and labels are those of the window, but a file does not depend on the locale. */
  locale_t users = rs_i18n_enter_english ();

  rs_json_writer_init (&out, stream, options->cancellable);
  write_header (&graph, options->weight);
  rs_json_writer_printf (&out, "<g id=\"boxes\" transform=\"translate(%d %d)\">\n", MARGIN, HEADER_HEIGHT);
  for (guint i = 0; i < boxes->len && !rs_json_writer_failed (&out); i++)
    write_box (&graph, &g_array_index (boxes, RsFlameBox, i));
  rs_json_writer_printf (&out, "</g>\n%s</svg>\n", script);
  rs_i18n_leave_english (users);
  return rs_json_writer_finish (&out, error);
}
