#include "roux/catalog.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <utility>

#include "api/state.hpp"
#include "catalog/locate.hpp"
#include "catalog/replaceable.hpp"
#include "check/check.hpp"
#include "job/site.hpp"
#include "source/files.hpp"

namespace roux {
namespace {

std::string without_final_slashes(std::string path) {
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

/// Each folder once, where it first stands; the shipped catalogue last.
std::vector<std::string> folders_of(const CatalogOptions& options, std::string shipped) {
  std::vector<std::string> given = options.roots;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): safe unless the host changes its environment meanwhile
  if (const char* path = options.use_environment ? std::getenv("ROUX_PATH") : nullptr) {
    for (const std::string_view folder : split(path, ":")) {
      if (!folder.empty()) given.emplace_back(folder);
    }
  }
  std::vector<std::string> folders;
  std::set<std::string> seen;
  for (const std::string& folder : given) {
    const std::string real = real_path(folder);
    if (!real.empty() && real == real_path(shipped)) {
      shipped = without_final_slashes(folder);
    } else if (real.empty() || seen.insert(real).second) {
      folders.push_back(without_final_slashes(folder));
    }
  }
  folders.push_back(shipped);
  return folders;
}

std::shared_ptr<Root> open_root(const std::string& folder, bool shipped, bool snapshot,
                                const std::string& listings = {}) {
  const Listings known(shipped && access(listings.c_str(), R_OK) == 0 ? read_file(listings) : "");
  auto root = std::make_shared<Root>(folder, Root::Reach::tree, shipped, &known);
  if (snapshot) root->snapshot();
  return root;
}

bool any_root(std::size_t /*root*/) { return true; }

/// Calls `visit(document, root, shadowed)` for each file of the roots that it `covers`, by name and then by root.
template <class Covers, class Visit>
void for_each_file(const Roots& roots, std::string_view glob, Covers covers, Visit visit) {
  std::vector<std::pair<std::string_view, std::size_t>> names;
  for (std::size_t root = 0; root < roots.list.size(); ++root) {
    if (!covers(root)) continue;
    for (const std::string_view name : roots.list[root]->names()) {
      if (glob == "*" || matches_glob(glob, name)) names.emplace_back(name, root);
    }
  }
  std::ranges::sort(names);
  std::string_view last;
  for (const auto& [name, root] : names) {
    for (const Document* document : roots.list[root]->find(name))
      visit(*document, root, std::exchange(last, name) == name);
  }
}

FileInfo info_of(const Document& file, std::size_t root, bool shadowed, bool named) {
  return {std::string(file.name),
          file.source.path,
          file.kind,
          std::string(file.description),
          std::string(file.known_issue.name),
          root,
          shadowed,
          named};
}

/// The shipped recipes have no lints, so they are spared the time.
bool has_users_files(const Plan& plan) { return !is_shipped(*plan.recipe) || plan.request_begin < plan.steps.size(); }

Report failed_report(std::string_view name, const Error& error) {
  return {.name = std::string(name), .diagnostics = error.diagnostics()};
}

/// A layer or site has no config to run rules on, but a hook that checks each edited file will name it.
Report check_without_config(Plan plan, const Request& request) {
  const Document& file = *plan.recipe;
  if (request.asks_for_changes()) {
    fail({&file.source},
         fmt::format("`{}` is a {}, which has no config for a request to change", file.name,
                     file.is_site ? "site" : "layer"),
         file.is_site ? "" : fmt::format("name a recipe, and add --layer {}", file.name));
  }
  if (file.is_site) {
    Site::parse(file.source.text, file.source.path);
  } else {
    make_plan(plan, {});
  }
  return {.name = std::string(file.name), .diagnostics = plan.errors};
}

void check_sites(const Root& root, std::vector<Report>& reports) {
  for (const std::string_view name : root.names()) {
    try {
      const auto sites = root.find_sites(name);
      if (std::ranges::any_of(sites, &Document::is_site)) open_site(sites);
    } catch (const Error& error) {
      reports.push_back(failed_report(name, error));
    }
  }
}

void weigh_known_issue(const Document& recipe, Report& report) {
  if (report.known_issue.empty() || report.bad_input()) return;
  report.excused = !report.ok();
  if (report.excused) return;
  Diagnostic stale =
      make_diagnostic(recipe.known_issue.origin, "the recipe passes the rules, so it needs no `known_issue`");
  stale.rule = "stale_known_issue";
  report.diagnostics.push_back(std::move(stale));
}

}  // namespace

struct Catalog::State {
  /// Fixed when the catalogue is opened, so that a reload reads the same folders.
  std::vector<std::string> folders;
  std::vector<bool> named;
  std::string listings;
  bool reads_all = false;
  std::mutex reloading;
  mutable std::shared_mutex mutex;
  std::shared_ptr<const Snapshot> snapshot;

  std::unique_ptr<State> with_first(std::shared_ptr<const Root> first, const Roots& others) const {
    auto roots = std::make_shared<Roots>(others);
    auto state = std::make_unique<State>();
    state->folders = folders;
    state->named = named;
    state->folders[0] = first->path();
    state->reads_all = reads_all;
    roots->list[0] = std::move(first);
    state->snapshot = std::make_shared<Snapshot>(std::move(roots));
    return state;
  }
};

Catalog::Catalog(const CatalogOptions& options) : state_(std::make_unique<State>()) {
  const Shipped shipped =
      options.shipped.empty() ? find_shipped_catalog() : Shipped{without_final_slashes(options.shipped)};
  state_->folders = folders_of(options, shipped.folder);
  for (const std::string& folder : state_->folders) {
    state_->named.push_back(std::ranges::any_of(
        options.roots, [&](const std::string& given) { return without_final_slashes(given) == folder; }));
  }
  // A snapshot reads every file, beside which listing the folders costs little.
  if (!options.snapshot) state_->listings = shipped.listings;
  // A long-running host may change its working directory before it reloads.
  for (std::string& folder : state_->folders) {
    if (options.snapshot && !folder.empty() && !folder.starts_with('/')) folder = join_path(real_path("."), folder);
  }
  state_->reads_all = options.snapshot;
  reload();
}

Catalog::Catalog(std::unique_ptr<State> state) : state_(std::move(state)) {}
Catalog::Catalog(Catalog&& other) noexcept = default;
Catalog& Catalog::operator=(Catalog&& other) noexcept = default;
Catalog::~Catalog() = default;

void Catalog::reload() {
  // One at a time, so that an older reading never replaces a newer one.
  const std::lock_guard reloading(state_->reloading);
  auto roots = std::make_shared<Roots>();
  for (const std::string& folder : state_->folders)
    roots->list.push_back(open_root(folder, &folder == &state_->folders.back(), state_->reads_all, state_->listings));
  std::shared_ptr<const Snapshot> fresh = std::make_shared<Snapshot>(std::move(roots));
  const std::unique_lock lock(state_->mutex);
  state_->snapshot.swap(fresh);
}

std::shared_ptr<const Catalog::Snapshot> Catalog::snapshot() const {
  const std::shared_lock lock(state_->mutex);
  return state_->snapshot;
}

Catalog Catalog::with_first_root(const std::string& folder) const {
  return Catalog(state_->with_first(
      open_root(without_final_slashes(folder), state_->folders.size() == 1, state_->reads_all), *snapshot()->roots));
}

Catalog Catalog::with_first_root(const std::string& label, const std::vector<FileText>& files) const {
  return Catalog(
      state_->with_first(std::make_shared<Root>(label, files, state_->folders.size() == 1), *snapshot()->roots));
}

Config Catalog::resolve(std::string_view recipe, const Request& request) const {
  auto state = std::make_shared<Config::State>();
  state->resolved = snapshot()->resolve(recipe, request);
  if (request.check) {
    Report report = roux::check(Effective(*state->resolved), {.lints = has_users_files(state->resolved->plan())});
    if (!report.ok()) throw Error(std::move(report.diagnostics));
    state->warnings = std::move(report.diagnostics);
  }
  return Config(std::move(state));
}

Report Catalog::check(std::string_view recipe, const Request& request, const CheckOptions& options) const {
  try {
    const auto now = snapshot();
    Plan plan{.roots = now->roots};
    locate_recipe(plan, recipe, true);
    if (plan.recipe->kind == FileKind::layer || plan.recipe->is_site)
      return check_without_config(std::move(plan), request);
    return roux::check(Effective(*now->resolve(std::move(plan), request)), options);
  } catch (const Error& error) {
    return failed_report(recipe, error);
  }
}

std::vector<Report> Catalog::check_all(const Request& asked, Scope scope) const {
  const auto now = snapshot();
  const bool all_roots = scope == Scope::all_roots || std::ranges::count(state_->named, true) == 0;
  const auto covers = [&](std::size_t root) { return all_roots || state_->named[root]; };
  Request request = asked;
  request.history = false;
  std::vector<Report> reports;
  std::vector<const Document*> others;
  for_each_file(*now->roots, "*", covers, [&](const Document& file, std::size_t root, bool shadowed) {
    try {
      now->roots->find(file.name, root, {});
      if (file.kind != FileKind::recipe || shadowed) return others.push_back(&file);
      const CheckOptions options{.suggestions = file.known_issue.name.empty()};
      reports.push_back(roux::check(Effective(*now->resolve({.recipe = &file}, request)), options));
      weigh_known_issue(file, reports.back());
    } catch (const Error& error) {
      if (reports.empty() || reports.back().name != file.name || !reports.back().bad_input())
        reports.push_back(failed_report(file.name, error));
    }
  });
  std::vector<std::vector<Diagnostic>> mistakes = check_files(*now->roots, others);
  for (std::size_t i = 0; i < others.size(); ++i) {
    if (!mistakes[i].empty())
      reports.push_back({.name = std::string(others[i]->name), .diagnostics = std::move(mistakes[i])});
  }
  for (std::size_t root = 0; root < now->roots->list.size(); ++root) {
    if (covers(root)) check_sites(*now->roots->list[root], reports);
  }
  return reports;
}

void Catalog::check_replaceable(const std::string& path) const { roux::check_replaceable(*snapshot()->roots, path); }

FileInfo Catalog::file(std::string_view name) const {
  const auto now = snapshot();
  Plan plan{.roots = now->roots};
  locate_recipe(plan, name);
  const std::size_t root = now->roots->index_of(plan.recipe->root);
  return info_of(*plan.recipe, root, false, plan.roots == now->roots && state_->named[root]);
}

std::vector<std::string> Catalog::roots() const { return state_->folders; }

std::vector<FileInfo> Catalog::recipes(std::string_view glob) const {
  std::vector<FileInfo> files;
  for_each_file(*snapshot()->roots, glob, any_root, [&](const Document& file, std::size_t root, bool shadowed) {
    if (file.kind == FileKind::recipe && !shadowed) files.push_back(info_of(file, root, shadowed, state_->named[root]));
  });
  return files;
}

std::vector<FileInfo> Catalog::files() const {
  const auto now = snapshot();
  std::vector<FileInfo> files;
  for_each_file(*now->roots, "*", any_root, [&](const Document& file, std::size_t root, bool shadowed) {
    files.push_back(info_of(file, root, shadowed, state_->named[root]));
    for (const Link& link : file.links) {
      files.back().links.push_back({std::string(name_of(link.relation)), std::string(link.name), {}});
      try {
        files.back().links.back().path = follow_link(*now->roots, file, link).source.path;
      } catch (const Error&) {
        continue;
      }
    }
  });
  return files;
}

}  // namespace roux
