#include "catalog/locate.hpp"

#include <fmt/core.h>

#include "source/files.hpp"

namespace roux {
namespace {

const Document* find_by_real_path(const Root& root, std::string_view name, const std::string& real) {
  const auto found = root.find(name);
  return found.size() == 1 && real_path(found[0]->source.path) == real ? found[0] : nullptr;
}

const Document& load_toml(Plan& plan, const std::string& path, bool may_be_site = false) {
  const std::string real = real_path(path);
  const std::string_view name = stem_of(path);
  // A file that a root holds stays that root's file; loaded twice, it would apply twice.
  for (const auto& root : plan.roots->list) {
    if (const Document* known = real.empty() ? nullptr : find_by_real_path(*root, name, real)) return *known;
  }
  // Fails with the reason, if the file cannot be read.
  if (real.empty() || is_folder(path)) read_file(path);
  auto beside = std::make_shared<Root>(std::string(folder_of(path)), Root::Reach::folder, false);
  beside->add_hidden(std::string_view(path).substr(path.rfind('/') + 1));
  auto found = beside->find(name);
  if (found.empty() && may_be_site) found = beside->find_sites(name);
  if (found.empty()) throw Error("this is a site file, not a recipe", {path});
  auto roots = std::make_shared<Roots>(*plan.roots);
  roots->list.insert(roots->list.begin(), std::move(beside));
  plan.roots = std::move(roots);
  return *found[0];
}

const Document& load_yaml(Plan& plan, const std::string& path) {
  auto document = std::make_shared<Document>();
  set_source(*document, path, read_file(path));
  compile_bridge_yaml(*document);
  plan.owned.push_back(document);
  return *document;
}

const Document& find_by_name(const Roots& roots, std::string_view typed, bool may_be_site) {
  constexpr std::string_view function_suffix = "_config";
  const std::string_view bare =
      typed.substr(0, typed.size() - (typed.ends_with(function_suffix) ? function_suffix.size() : 0));
  for (const std::string_view name : {typed, bare}) {
    if (const Document* found = roots.find(name, 0, {})) return *found;
  }
  for (const auto& root : roots.list) {
    if (const auto sites = root->find_sites(typed); may_be_site && !sites.empty()) return *sites[0];
  }
  const bool like_a_path = typed.find('/') != std::string_view::npos;
  fail({}, fmt::format("there is no recipe named `{}`", shorten(typed)),
       like_a_path ? "a path must end in .toml, .yaml or .yml" : roots.nearest(bare, 0));
}

}  // namespace

bool is_yaml_path(std::string_view typed) { return has_extension(typed, ".yaml") || has_extension(typed, ".yml"); }
bool is_toml_path(std::string_view typed) { return has_extension(typed, ".toml"); }

void locate_recipe(Plan& plan, std::string_view typed, bool may_be_site) {
  if (is_yaml_path(typed)) {
    plan.recipe = &load_yaml(plan, std::string(typed));
  } else {
    plan.recipe = is_toml_path(typed) ? &load_toml(plan, std::string(typed), may_be_site)
                                      : &find_by_name(*plan.roots, typed, may_be_site);
  }
}

const Document& locate_layer(Plan& plan, const Document& request, const Link& link) {
  if (!is_toml_path(link.name)) return follow_link(*plan.roots, request, link);
  const Document& layer = load_toml(plan, std::string(link.name));
  check_kind(request, link, layer);
  return layer;
}

}  // namespace roux
