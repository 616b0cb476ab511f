#include "roux/config.hpp"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <set>

#include "api/recipes.hpp"
#include "api/state.hpp"
#include "catalog/replaceable.hpp"
#include "check/check.hpp"
#include "core/json.hpp"
#include "emit/emit.hpp"
#include "source/toml.hpp"

namespace roux {
namespace {

/// The values with each secret masked, for the tables that reports show.
Value masked_table(View view, Arena& arena) {
  std::vector<Value> values(view.values.begin(), view.values.end());
  for (Slot slot = 0; slot < schema.config_end; ++slot) values[slot] = view.resolved->shown(slot, values[slot]);
  const auto top = arena.copy(as_table({view.resolved, values}, arena).as_table());
  const auto variables = arena.copy(view.resolved->environment.as_table());
  for (Member& variable : variables)
    variable.value = view.resolved->shown(view.resolved->variables.at(variable.key), variable.value);
  std::ranges::find(top, environment_section, &Member::key)->value = Value::table(variables.data(), variables.size());
  return Value::table(top.data(), top.size());
}

}  // namespace

const Config::State::Tables& Config::State::tables() const {
  std::call_once(tables_built_, [&] {
    auto made = std::make_unique<Tables>();
    made->tree = as_table(view(), made->arena);
    made->masked_tree = masked_table(view(), made->arena);
    std::vector<Member> params;
    view().for_each_param([&](std::string_view name, Slot slot) { params.push_back({name, resolved->values[slot]}); });
    made->params = make_table(made->arena, params);
    tables_ = std::move(made);
  });
  return *tables_;
}

const Effective& Config::State::started() const {
  if (effective) return *effective;
  std::call_once(started_built_, [&] { started_ = std::make_unique<Effective>(*resolved); });
  return *started_;
}

Target find_target(const Resolved& resolved, std::string_view name, Arena& arena) {
  const Path parts = arena.copy(parse_dotted_key(name, arena));
  if (parts.empty()) throw Error(fmt::format("`{}` is not a dotted key", shorten(name)));
  if (parts.size() == 1 && (schema.find_param(parts[0]) != no_slot || resolved.params.contains(parts[0])))
    return param_target(schema, parts[0]);
  const auto [target, problem] = look_up(schema, parts);
  if (problem) fail({}, problem->message, problem->help);
  return target;
}

Format format_named(std::string_view name) {
  constexpr std::array<std::string_view, 4> names = {"json", "toml", "bridge", "env"};
  const auto* found = std::ranges::find(names, name);
  if (found == names.end())
    throw Error(fmt::format("unknown format `{}`; the formats are {}", shorten(name), join(names, ", ")));
  return static_cast<Format>(found - names.begin());
}

std::string_view Config::name() const { return state_->resolved->plan().recipe->name; }
std::string_view Config::description() const { return state_->resolved->plan().recipe->description; }
FileKind Config::kind() const { return state_->resolved->plan().recipe->kind; }
const std::vector<Diagnostic>& Config::warnings() const { return state_->warnings; }
Value Config::tree() const { return state_->tables().tree; }
Value Config::params() const { return state_->tables().params; }

Value Config::get(std::string_view name) const {
  Arena arena;
  const Target target = find_target(*state_->resolved, name, arena);
  if (target.slot == schema.environment) return state_->resolved->environment;
  return is_section(target) ? tree()[schema.keys[target.slot].name] : state_->view().get(target);
}

Value Config::get_masked(std::string_view name) const {
  Arena arena;
  const Target target = find_target(*state_->resolved, name, arena);
  if (is_section(target)) return state_->tables().masked_tree[schema.keys[target.slot].name];
  return state_->view().shown(target);
}

std::string Config::emit(Format format) const {
  const View view = state_->view();
  switch (format) {
    case Format::toml: return sign_as_generated(flat_recipe(view, state_->started()));
    case Format::bridge: return emit_bridge(view);
    case Format::env: return emit_environment(view);
    default: return emit_json(view);
  }
}

std::string Config::fingerprint() const {
  const std::string text = emit_json(state_->view());
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string Config::job_fingerprint() const {
  std::string text;
  state_->view().for_each_param([&](std::string_view name, Slot slot) {
    if (slot < schema.params_end && schema.keys[slot].is(Key::headline))
      text += fmt::format("{}={}\n", name, state_->resolved->values[slot].json());
  });
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

bool Config::holds_secret() const {
  const Resolved& resolved = *state_->resolved;
  for (Slot slot = 0; slot < resolved.values.size(); ++slot) {
    if (resolved.is_secret(slot)) return true;
  }
  return false;
}

std::vector<std::string> Config::files() const {
  std::set<std::string> paths;
  for (const Step& step : state_->resolved->plan().steps) paths.insert(step.document->source.path);
  return {paths.begin(), paths.end()};
}

Report Config::check(const CheckOptions& options) const { return roux::check(state_->started(), options); }

Config Config::effective() const {
  if (state_->effective) return *this;
  auto state = std::make_shared<State>();
  state->resolved = state_->resolved;
  state->warnings = state_->warnings;
  state->effective = std::make_shared<Effective>(*state->resolved);
  const Origin file{&state->resolved->plan().recipe->source};
  if (!state->effective->failures.empty())
    throw Error({describe_failure(*state->effective, state->effective->failures[0])});
  for (const auto& [slot, why] : state->effective->unknown) {
    if (slot >= schema.config_end) continue;
    const std::string_view param = schema.keys[why.param].name;
    fail(file, fmt::format("what start-up makes of `{}` depends on `{}`", schema.keys[slot].name, param),
         fmt::format("add --param {}=VALUE", param));
  }
  return Config(std::move(state));
}

bool Report::ok(bool strict) const {
  return std::ranges::none_of(
      diagnostics, [&](const Diagnostic& each) { return each.severity == Severity::error ? !excused : strict; });
}

bool Report::bad_input() const {
  return std::ranges::any_of(diagnostics, [](const Diagnostic& each) { return each.rule.empty(); });
}

std::string Report::json(bool strict) const {
  Json json;
  json.begin_object().field("name", name).flag("ok", ok(strict));
  if (!known_issue.empty()) json.field("known_issue", known_issue).flag("excused", excused);
  json.key("diagnostics").raw(to_json(diagnostics)).key("skipped").begin_array();
  for (const Skipped& each : skipped) json.begin_object().field("rule", each.rule).field("needs", each.needs).end();
  return json.end().end().finish();
}

}  // namespace roux
