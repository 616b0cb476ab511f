#include "roux/graph.hpp"

#include <algorithm>
#include <map>

#include "core/text.hpp"

namespace roux {
namespace {

struct Look {
  std::string_view name;
  std::string_view fill;
  std::string_view stroke;
  bool dashed = false;
};

constexpr Look recipe_look = {"recipe", "#dcfce7", "#15803d"};
constexpr Look base_look = {"base", "#dbeafe", "#1d4ed8"};
constexpr Look layer_look = {"layer", "#fef9c3", "#a16207"};
constexpr Look inactive_look = {"inactive", "#f3f4f6", "#6b7280", true};

const Look* look_of(FileKind kind) {
  if (kind == FileKind::recipe) return &recipe_look;
  return kind == FileKind::base ? &base_look : &layer_look;
}

struct Drawing {
  struct Box {
    std::vector<std::string> lines;
    const Look* look;
  };
  struct Arrow {
    std::size_t from;
    std::size_t to;
    std::string_view relation;
  };

  std::string_view direction;  ///< "TB" or "LR", in both formats.
  std::vector<Box> boxes;
  std::vector<Arrow> arrows;
};

std::vector<std::string> wrap(std::string_view text) {
  constexpr std::size_t width = 26;
  std::vector<std::string> lines;
  for (const std::string_view word : split(text, " ")) {
    if (word.empty()) continue;
    if (lines.empty() || count_code_points(lines.back()) + count_code_points(word) >= width) {
      lines.emplace_back(word);
    } else {
      lines.back().append(" ").append(word);
    }
  }
  return lines;
}

/// Mermaid reads a label as Markdown and HTML, and finds `direction TB` even inside quotes.
std::string mermaid_text(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const auto is_alphanumeric = [&](std::size_t i) {
      return i < text.size() && (is_letter(text[i]) || is_digit(text[i]));
    };
    const bool plain =
        is_alphanumeric(at) || static_cast<unsigned char>(c) > 0x7F || c == ',' ||
        (c == ' ' && !out.ends_with("direction")) ||
        ((c == '_' || c == '-' || c == '.') && at > 0 && is_alphanumeric(at - 1) && is_alphanumeric(at + 1));
    out += plain ? std::string(1, c) : formatted("#{};", static_cast<int>(c));
  }
  return out;
}

/// Graphviz expands entities, and escapes such as `\N`, in a quoted label.
std::string dot_text(std::string_view text) {
  return replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""), "&", "&amp;");
}

std::string label(const Drawing::Box& box, std::string (*escape)(std::string_view), std::string_view line_break) {
  std::vector<std::string> lines(box.lines.size());
  std::ranges::transform(box.lines, lines.begin(), [&](const std::string& line) { return escape(printable(line)); });
  return join(lines, line_break);
}

std::string to_mermaid(const Drawing& drawing) {
  std::string out = formatted("flowchart {}\n", drawing.direction);
  std::size_t number = 0;
  for (const Drawing::Box& box : drawing.boxes)
    out += formatted("  n{}[\"{}\"]:::{}\n", ++number, label(box, mermaid_text, "<br>"), box.look->name);
  for (const Drawing::Arrow& arrow : drawing.arrows)
    out += formatted("  n{} -->|\"{}\"| n{}\n", arrow.from + 1, arrow.relation, arrow.to + 1);
  for (const Look& look : {recipe_look, base_look, layer_look, inactive_look}) {
    out += formatted("  classDef {} fill:{},stroke:{},color:#000000{}\n", look.name, look.fill, look.stroke,
                     look.dashed ? ",stroke-dasharray:4" : "");
  }
  return out;
}

std::string to_dot(const Drawing& drawing) {
  std::string out = formatted("digraph recipes {{\n  rankdir={};", drawing.direction) + R"(
  node [shape=box, style="rounded,filled", fontname="Helvetica", fontsize=11, margin="0.16,0.06"];
  edge [fontname="Helvetica", fontsize=10, color="#6b7280"];
)";
  std::size_t number = 0;
  for (const Drawing::Box& box : drawing.boxes) {
    out += formatted("  n{} [label=\"{}\", fillcolor=\"{}\", color=\"{}\"{}];\n", ++number, label(box, dot_text, "\\n"),
                     box.look->fill, box.look->stroke, box.look->dashed ? ", style=\"rounded,filled,dashed\"" : "");
  }
  for (const Drawing::Arrow& arrow : drawing.arrows)
    out += formatted("  n{} -> n{} [label=\"{}\"];\n", arrow.from + 1, arrow.to + 1, arrow.relation);
  return out + "}\n";
}

std::string spell(const Drawing& drawing, GraphFormat format) {
  return format == GraphFormat::dot ? to_dot(drawing) : to_mermaid(drawing);
}

}  // namespace

std::string draw_graph(const Lineage& lineage, GraphFormat format) {
  Drawing drawing{.direction = "TB"};
  for (const Lineage::Step& step : lineage.steps) {
    const std::size_t index = drawing.boxes.size();
    std::vector<std::string> lines = wrap(shorten(step.description));
    // Mermaid would take "1." for the start of a list.
    lines.insert(lines.begin(), formatted("{} · {}", index + 1, step.name));
    if (!step.applied)
      lines.emplace_back(step.skipped ? "skipped, as it still stands" : "not applied, as its condition is false");
    drawing.boxes.push_back({std::move(lines), step.applied ? look_of(step.kind) : &inactive_look});
    if (step.parent >= 0) drawing.arrows.push_back({index, static_cast<std::size_t>(step.parent), step.relation});
  }
  return spell(drawing, format);
}

std::string draw_graph(std::span<const FileInfo> files, GraphFormat format) {
  // Hundreds of recipes read better as a column than as a row.
  Drawing drawing{.direction = "LR"};
  std::map<std::string_view, std::size_t> by_path;
  for (const FileInfo& file : files) {
    by_path[file.path] = drawing.boxes.size();
    drawing.boxes.push_back({{file.name}, look_of(file.kind)});
    if (file.shadowed) drawing.boxes.back().lines.emplace_back("in a later root");
  }
  for (std::size_t index = 0; index < files.size(); ++index) {
    for (const FileInfo::Link& link : files[index].links) {
      const auto found = by_path.find(link.path);
      const bool missing = found == by_path.end();
      drawing.arrows.push_back({missing ? drawing.boxes.size() : found->second, index, link.relation});
      if (missing) drawing.boxes.push_back({{link.name, "missing or broken"}, &inactive_look});
    }
  }
  return spell(drawing, format);
}

}  // namespace roux
