#include "search/sweep.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "check/check.hpp"
#include "core/json.hpp"
#include "snapshot/locate.hpp"
#include "source/hydra.hpp"
#include "source/toml.hpp"

namespace roux {
namespace {

struct Axis {
  std::string_view name;
  bool is_param = false;
  std::span<const Value> values;
};

[[noreturn]] void refuse(std::string_view name, std::string_view why, std::string help = {}) {
  fail({}, formatted("--each {}: {}", shorten(name), why), std::move(help));
}

/// The text is never quoted in an error, since it may hold a secret.
Value read_list(std::string_view name, std::string_view text, Arena& arena) {
  if (!is_utf8(text) || text.size() > limits::file_bytes) refuse(name, "the list is not UTF-8, or too large");
  const Source source{.path = std::string(request_path)};
  if (const auto node = parse_toml_value(trim(text), {&source}, arena)) return copy_value(node->value, arena);
  const Value list = parse_hydra_value(trim(text), {&source}, arena).value_or(Value());
  if (list.is_list() && std::ranges::count(list.as_list(), Value::text("None")) > 0)
    refuse(name, "`None` is ambiguous: it would be text, not Python's None",
           R"(write `null`; for the word itself, put all texts in "quotes")");
  return copy_value(list, arena);
}

Axis read_axis(const Schema& schema, const Setting& each, const Request& request, Arena& arena) {
  const std::string_view name = arena.text(trim(each.key));
  const bool is_param = name.find('.') == std::string_view::npos && schema.find_top(name) == no_slot;
  const Value list = each.value.is_absent() ? read_list(name, each.text, arena) : copy_value(each.value, arena);
  if (!list.is_list() || list.as_list().empty())
    refuse(name, "it takes a list of one or more values", "write it as --each 'NAME=[1, 2]'");
  const std::vector<std::string_view> parts = split(name, ".");
  const Target target = is_param ? param_target(schema, name) : look_up(schema, parts).target;
  std::set<Value, ValueLess> seen;
  for (const Value value : list.as_list()) {
    if (holds_secret(schema, target, value))
      refuse(name, "a value is a secret, and the names of files and jobs would show it");
    if (!seen.insert(value).second) refuse(name, formatted("the list has {} twice", show(value)));
  }
  const auto sets_it = [&](const Setting& setting) { return trim(setting.key) == name; };
  if (std::ranges::any_of(is_param ? request.params : request.set, sets_it)) refuse(name, "the request sets it too");
  return {name, is_param, list.as_list()};
}

std::size_t count_points(std::span<const Axis> axes) {
  std::size_t count = 1;
  for (const Axis& axis : axes) {
    if (std::ranges::count(axes, axis.name, &Axis::name) > 1) refuse(axis.name, "it is given twice");
    count *= axis.values.size();
    if (count > limits::sweep_points)
      fail({}, formatted("the sweep has more than the limit of {} points", limits::sweep_points));
  }
  return count;
}

/// Keeps letters, digits and these signs. A run of other characters becomes one `-`.
std::string slug(std::string_view text, std::string_view signs) {
  std::string kept;
  bool has_gap = false;
  for (const char c : text) {
    const bool stays = is_letter(c) || is_digit(c) || signs.find(c) != std::string_view::npos;
    if (stays && has_gap && !kept.empty()) kept += '-';
    if (stays) kept += c;
    has_gap = !stays;
  }
  return kept;
}

/// Kubernetes tells names apart by their lower-case letters and digits alone. If that, or a cut, would make two alike,
/// each gets its number.
void name_points(std::string_view recipe, std::vector<SweepPoint>& points) {
  constexpr std::size_t longest_name = 200;
  std::set<std::string> labels;
  for (SweepPoint& point : points) {
    point.name = slug(recipe, "_.+-");
    for (const Member& each : point.values) point.name += '_' + slug(each.value.json(), "_.+-");
    point.name.resize(std::min(point.name.size(), longest_name));
    labels.insert(slug(lower(point.name), ""));
  }
  for (std::size_t i = 0; labels.size() < points.size() && i < points.size(); ++i)
    points[i].name += formatted("_{}", i + 1);
}

/// The pairs of a key and a path that a term lists.
std::vector<std::pair<std::string, std::string>> folders_of(const Resolved& config, std::string_view term) {
  Arena arena;
  std::vector<std::pair<std::string, std::string>> folders;
  const Value pairs = term_value(as_written(config), term, arena);
  for (const Value pair : items_if_list(pairs)) {
    if (pair.as_list()[1].is_text()) folders.emplace_back(pair.as_list()[0].as_text(), pair.as_list()[1].as_text());
  }
  return folders;
}

void move_to_subfolders(SweepPoint& point, const Resolved& config, Arena& arena) {
  for (const auto& [key, path] : folders_of(config, "run_folders"))
    point.request.set.push_back({key, {}, make_text(arena, join_path(path, point.name))});
}

class FolderOwners {
 public:
  explicit FolderOwners(Sweep::State& sweep) : sweep_(sweep) {}

  void add(const SweepPoint& point, const Resolved& config) {
    for (const auto& [key, path] : folders_of(config, "checkpoint_folders")) {
      const auto [owner, is_new] = owners_.emplace((std::filesystem::path(path) / "").lexically_normal(), &point);
      if (!is_new && owner->second != &point && reported_.insert(key).second)
        report(config, key, *owner->second, point);
    }
  }

 private:
  void report(const Resolved& config, const std::string& key, const SweepPoint& one, const SweepPoint& other) {
    const Slot slot = look_up(config.schema, split(key, ".")).target.slot;
    Diagnostic& error = sweep_.shared_folders.emplace_back(diagnostic_at(
        config, config.winner(slot), {}, formatted("two points of the sweep would save to one folder, by `{}`", key)));
    for (const SweepPoint* point : {&one, &other}) error.notes.push_back({{}, "the point " + point->text()});
    error.help.emplace_back("add --subfolders, or derive the path from what is swept");
  }

  Sweep::State& sweep_;
  std::map<std::string, const SweepPoint*> owners_;
  std::set<std::string> reported_;
};

}  // namespace

Sweep::State::State(std::shared_ptr<const Roots> roots, std::string_view recipe, const Request& request,
                    const SweepOptions& options)
    : snapshot(std::move(roots), Snapshot::Paths::once) {
  Plan plan{.roots = snapshot.for_release(request.bridge).roots};
  locate_recipe(plan, recipe);
  std::vector<Axis> axes;
  axes.reserve(options.each.size());
  for (const Setting& each : options.each) axes.push_back(read_axis(plan.schema(), each, request, arena));
  points.resize(count_points(axes), {.request = request});
  std::size_t run = points.size();
  for (const Axis& axis : axes) {
    run /= axis.values.size();
    for (std::size_t i = 0; i < points.size(); ++i) {
      const Value value = axis.values[i / run % axis.values.size()];
      points[i].values.push_back({axis.name, value});
      std::vector<Setting>& settings = axis.is_param ? points[i].request.params : points[i].request.set;
      settings.push_back({std::string(axis.name), {}, value});
    }
  }
  name_points(options.name.empty() ? plan.recipe->name : options.name, points);
  FolderOwners owners(*this);
  for (SweepPoint& point : points) {
    try {
      const auto config = snapshot.resolve(recipe, point.request);
      if (options.subfolders) {
        move_to_subfolders(point, *config, arena);
      } else {
        owners.add(point, *config);
      }
    } catch (const Error&) {
      // Whoever resolves the point gets this error.
      continue;
    }
  }
}

std::string SweepPoint::text() const {
  std::vector<std::string> parts;
  parts.reserve(values.size());
  for (const Member& each : values) parts.push_back(formatted("{} = {}", each.key, show(each.value)));
  return printable(join(parts, ", "));
}

void SweepPoint::name_in(std::vector<Diagnostic>& diagnostics) const {
  for (Diagnostic& each : diagnostics) each.notes.insert(each.notes.begin(), {{}, "at the point " + text()});
}

}  // namespace roux
