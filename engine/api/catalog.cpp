#include "roux/catalog.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <utility>

#include "api/state.hpp"
#include "catalog/locate.hpp"
#include "check/check.hpp"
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

/// Calls `visit(document, root, shadowed)` for each file, by name and then by root.
template <class Visit>
void for_each_file(const Roots& roots, std::string_view glob, Visit visit) {
  std::vector<std::pair<std::string_view, std::size_t>> names;
  for (std::size_t root = 0; root < roots.list.size(); ++root) {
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

FileInfo info_of(const Document& file, std::size_t root, bool shadowed) {
  return {std::string(file.name),
          file.source.path,
          file.kind,
          std::string(file.description),
          std::string(file.known_issue.name),
          root,
          shadowed,
          {}};
}

Report failed_report(std::string_view name, const Error& error) {
  return {.name = std::string(name), .diagnostics = error.diagnostics()};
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
  std::string listings;
  bool reads_all = false;
  std::mutex reloading;
  mutable std::shared_mutex mutex;
  std::shared_ptr<const Snapshot> snapshot;

  std::unique_ptr<State> with_first(std::shared_ptr<const Root> first, const Roots& others) const {
    auto roots = std::make_shared<Roots>(others);
    auto state = std::make_unique<State>();
    state->folders = folders;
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
    Report report = roux::check(Effective(*state->resolved), {.lints = false});
    if (!report.ok()) throw Error(std::move(report.diagnostics));
    state->warnings = std::move(report.diagnostics);
  }
  return Config(std::move(state));
}

Report Catalog::check(std::string_view recipe, const Request& request, const CheckOptions& options) const {
  try {
    const auto now = snapshot();
    Plan plan{.roots = now->roots};
    locate_recipe(plan, recipe);
    if (plan.recipe->kind != FileKind::layer)
      return roux::check(Effective(*now->resolve(std::move(plan), request)), options);
    // A layer has no config to run rules on, but a hook that checks each edited file will name it.
    make_plan(plan, {});
    return {.name = std::string(plan.recipe->name), .diagnostics = plan.errors};
  } catch (const Error& error) {
    return failed_report(recipe, error);
  }
}

std::vector<Report> Catalog::check_all(const Request& request) const {
  const auto now = snapshot();
  std::vector<Report> reports;
  std::vector<const Document*> others;
  for_each_file(*now->roots, "*", [&](const Document& file, std::size_t root, bool shadowed) {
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
  return reports;
}

std::vector<std::string> Catalog::roots() const { return state_->folders; }

std::vector<FileInfo> Catalog::recipes(std::string_view glob) const {
  std::vector<FileInfo> files;
  for_each_file(*snapshot()->roots, glob, [&](const Document& file, std::size_t root, bool shadowed) {
    if (file.kind == FileKind::recipe && !shadowed) files.push_back(info_of(file, root, shadowed));
  });
  return files;
}

std::vector<FileInfo> Catalog::files() const {
  const auto now = snapshot();
  std::vector<FileInfo> files;
  for_each_file(*now->roots, "*", [&](const Document& file, std::size_t root, bool shadowed) {
    files.push_back(info_of(file, root, shadowed));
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
