#include "diff/render.hpp"

#include <algorithm>

#include "catalog/request.hpp"
#include "estimate/render.hpp"

namespace roux {
namespace {

constexpr std::string_view job_heading = "The job";
constexpr std::size_t widest_value = 100;

struct Group {
  std::string_view heading;
  std::vector<const Change*> changes;
};

/// What changes the job, then each section, then the other params.
std::vector<Group> group(const Comparison& comparison) {
  const Schema& schema = comparison.after.view.schema();
  std::vector<Group> groups = {{job_heading, {}}};
  Group params{"params", {}};
  for (const Change& change : comparison.params) {
    Group& its_group = change.headline ? groups[0] : params;
    its_group.changes.push_back(&change);
  }
  for (const Change& change : comparison.changes) {
    if (change.of_one_version) continue;
    const std::string_view section = std::string_view(change.key).substr(0, change.key.find('.'));
    if (!change.headline && groups.back().heading != section) groups.push_back({section, {}});
    Group& its_group = change.headline ? groups[0] : groups.back();
    its_group.changes.push_back(&change);
  }
  // GPUs, then the layout, the batch and the precision.
  std::ranges::stable_partition(
      groups[0].changes, [&](const Change* change) { return change->key == schema.keys[schema.gpu_count].name; });
  groups.push_back(std::move(params));
  std::erase_if(groups, [](const Group& each) { return each.changes.empty(); });
  return groups;
}

/// Two long values are cut where they agree, so that their difference stays in sight.
std::pair<std::string, std::string> show_both(Value before, Value after) {
  if (before.kind() < Kind::text || after.kind() < Kind::text) return {show(before), show(after)};
  const std::string one = before.json();
  const std::string other = after.json();
  const auto shared = count_code_points(std::string_view(one.begin(), std::ranges::mismatch(one, other).in1));
  const bool fits = std::max(one.size(), other.size()) <= widest_value || shared < widest_value / 2;
  const auto cut = [&](const std::string& text) {
    return fits ? shorten(text, widest_value)
                : "…" + shorten(text.substr(offset_of_code_point(text, shared - 20)), widest_value);
  };
  return {cut(one), cut(other)};
}

/// A change whose two sides look alike.
bool only_secrets_differ(const Change& change) { return identical(change.before, change.after); }

std::string list_edit(const Change& change) {
  if (only_secrets_differ(change)) return {};
  std::vector<std::string> parts;
  if (!change.added.empty()) parts.push_back("adds " + show(Value::list(change.added)));
  if (!change.removed.empty()) parts.push_back("removes " + show(Value::list(change.removed)));
  return parts.empty() && change.before.is_list() && change.after.is_list() ? "the same items in another order"
                                                                            : join(parts, ", ");
}

std::string cause_text(const Change::Cause& cause) {
  return formatted("{} {} → {}", cause.key, show(cause.before), show(cause.after));
}

std::string place(const Change& change, const Position& position, Value value) {
  if (!position.file.empty()) return position.text();
  if (value.is_absent()) return "";
  return change.by_startup ? "start-up" : "default";
}

std::string label(const Side& side) {
  const Document& recipe = side.recipe();
  std::vector<std::string> words = {printable(side.is_yaml() ? recipe.source.path : recipe.name)};
  for (std::string& option : request_options(*side.view.resolved->inputs.request)) words.push_back(std::move(option));
  return join(words, " ");
}

/// One line for them all, since they can be nine tenths of a diff.
std::string keys_of_one_version(const Comparison& comparison, std::string (*spell)(std::string_view)) {
  constexpr std::size_t most_named = 5;
  std::vector<const Change*> changes;
  for (const Change& change : comparison.changes) {
    if (change.of_one_version) changes.push_back(&change);
  }
  if (changes.empty()) return {};
  // Those that are switched on are likelier to matter.
  std::ranges::stable_partition(
      changes, [](const Change* change) { return truthy(or_null(change->before)) || truthy(or_null(change->after)); });
  std::vector<std::string> names;
  for (const Change* change : std::span(changes).first(std::min(changes.size(), most_named)))
    names.push_back(spell(change->key));
  if (changes.size() > most_named)
    names.push_back(formatted("{} more, which --format json lists", changes.size() - most_named));
  return formatted("Only one version of Bridge has {}: {}.\n", counted(changes.size(), "key"),
                   list_in_words(names, "and"));
}

std::string tally(const Comparison& comparison, std::string (*spell)(std::string_view)) {
  const auto count = static_cast<std::size_t>(std::ranges::count(comparison.changes, false, &Change::of_one_version));
  const std::string others = keys_of_one_version(comparison, spell);
  if (count > 0) return others + counted(count, "key") + (count == 1 ? " differs." : " differ.");
  if (!others.empty()) return others + "No other key differs.";
  return comparison.params.empty() ? "No differences." : "The configs are the same; only params differ.";
}

/// Empty if neither figure changes.
std::string estimate_lines(const Outlooks& outlooks, std::string_view heading, std::string_view start) {
  std::string lines;
  for (const auto& [subject, change] : {std::pair{"memory:", memory_change(outlooks.before, outlooks.after)},
                                        {"speed: ", speed_change(outlooks.before, outlooks.after)}}) {
    if (!change.empty()) lines += formatted("{}{} {}\n", start, subject, change);
  }
  return lines.empty() ? lines : std::string(heading) + lines;
}

/// In a table, a bar ends the cell even inside a code span.
std::string cell(std::string_view text) { return text.empty() ? "" : replace_all(markdown_code(text), "|", "\\|"); }

}  // namespace

DiffFormat diff_format_named(std::string_view name) {
  if (name == "text") return DiffFormat::text;
  if (name == "json") return DiffFormat::json;
  if (name == "markdown") return DiffFormat::markdown;
  if (name == "overrides") return DiffFormat::overrides;
  throw Error(formatted("unknown format `{}`; the formats are text, json, markdown and overrides", shorten(name)));
}

std::string summarize(const Change& change) {
  if (!change.added.empty() || !change.removed.empty()) return list_edit(change);
  const auto [before, after] = show_both(change.before, change.after);
  return before + " → " + after;
}

std::string diff_as_text(const Comparison& comparison, const Outlooks& outlooks, bool colored) {
  const auto paint = [&](std::string_view code, const std::string& text) {
    return colored && !text.empty() ? formatted("\x1b[{}m{}\x1b[0m", code, text) : text;
  };
  constexpr std::string_view red = "31";
  constexpr std::string_view green = "32";
  constexpr std::string_view bold = "1";
  constexpr std::string_view faint = "2";
  Output out;
  out << paint(red, "- " + label(comparison.before)) << '\n' << paint(green, "+ " + label(comparison.after)) << '\n';
  for (const Group& each : group(comparison)) {
    out << '\n' << paint(bold, printable(each.heading)) << '\n';
    for (const Change* change : each.changes) {
      const auto [before, after] = show_both(change->before, change->after);
      const std::size_t width =
          std::min<std::size_t>(std::max(count_code_points(before), count_code_points(after)), 40);
      const auto line = [&](std::string_view color, const std::string& text, const std::string& where) {
        out << "    " << paint(color, text);
        if (!where.empty()) out.spaces(width + 4 - std::min(width + 2, count_code_points(text)));
        out << paint(faint, where) << '\n';
      };
      out << "  " << printable(change->key) << (only_secrets_differ(*change) ? "  (secrets that differ)\n" : "\n");
      line(red, "- " + before, place(*change, change->before_position, change->before));
      line(green, "+ " + after, place(*change, change->after_position, change->after));
      if (const std::string edit = list_edit(*change); !edit.empty()) out << "    " << edit << '\n';
      for (const Change::Cause& cause : change->causes) out << "    because " << cause_text(cause) << '\n';
    }
  }
  out << estimate_lines(outlooks, '\n' + paint(bold, "By estimate") + '\n', "  ");
  return (out << '\n' << tally(comparison, printable) << '\n').take();
}

std::string diff_as_markdown(const Comparison& comparison, const Outlooks& outlooks) {
  Output out;
  out << "### " << markdown_code(label(comparison.before)) << " → " << markdown_code(label(comparison.after)) << "\n\n"
      << tally(comparison, markdown_code) << '\n'
      << estimate_lines(outlooks, "\n#### By estimate\n\n", "- ");
  for (const Group& each : group(comparison)) {
    out << "\n#### " << (each.heading == job_heading ? std::string(job_heading) : markdown_code(each.heading))
        << "\n\n| Key | Before | After | Why |\n|---|---|---|---|\n";
    for (const Change* change : each.changes) {
      const auto [before, after] = show_both(change->before, change->after);
      const auto side = [&](const std::string& text, const Position& position, Value value) {
        const std::string where = place(*change, position, value);
        return cell(text) + (where.empty() ? "" : "<br>" + cell(where));
      };
      std::vector<std::string> why;
      if (const std::string edit = list_edit(*change); !edit.empty()) why.push_back(cell(edit));
      for (const Change::Cause& cause : change->causes) why.push_back(cell(cause_text(cause)));
      out << formatted("| {} | {} | {} | {} |\n", cell(change->key),
                       side(before, change->before_position, change->before),
                       side(after, change->after_position, change->after), join(why, "<br>"));
    }
  }
  return out.take();
}

void write_changes(Json& json, std::span<const Change> changes) {
  json.begin_array();
  for (const Change& change : changes) {
    json.begin_object().field("key", change.key).field("before", change.before).field("after", change.after);
    if (!change.before_position.file.empty())
      json.key("before_origin").begin_object().position(change.before_position).end();
    if (!change.after_position.file.empty())
      json.key("after_origin").begin_object().position(change.after_position).end();
    if (change.before.is_list() && change.after.is_list())
      json.field("added", Value::list(change.added)).field("removed", Value::list(change.removed));
    if (change.of_one_version) json.flag("of_one_version", true);
    if (change.by_startup) json.flag("by_startup", true);
    if (!change.causes.empty()) {
      json.key("causes").begin_array();
      for (const Change::Cause& cause : change.causes)
        json.begin_object().field("key", cause.key).field("before", cause.before).field("after", cause.after).end();
      json.end();
    }
    json.end();
  }
  json.end();
}

std::string diff_as_json(const Comparison& comparison, const Outlooks& outlooks) {
  Json json;
  write_changes(json.begin_object().key("changes"), comparison.changes);
  write_changes(json.key("params"), comparison.params);
  write_outlooks(json.key("estimate"), outlooks.before, outlooks.after);
  return json.end().finish();
}

std::string diff_as_arguments(const Comparison& comparison) {
  std::vector<std::string> words = hydra_overrides(comparison);
  std::ranges::transform(words, words.begin(), shell_word);
  return words.empty() ? "" : join(words, " ") + '\n';
}

}  // namespace roux
