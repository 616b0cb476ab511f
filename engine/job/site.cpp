// A site file, checked and read into a Site.
#include "job/site.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "api/state.hpp"
#include "formula/functions.hpp"
#include "job/site_fields.hpp"
#include "job/variables.hpp"
#include "source/files.hpp"
#include "source/toml.hpp"

namespace roux {
namespace {

using Verdict = std::optional<Problem>;

/// A time limit in one of Slurm's six forms; 0 for other text.
std::int64_t seconds_in(std::string_view text) {
  constexpr std::array<std::int64_t, 4> units = {86'400, 3'600, 60, 1};
  constexpr std::size_t most_digits = 6;
  const std::size_t dash = text.find('-');
  const bool has_days = dash != std::string_view::npos;
  std::vector<std::string_view> parts = split(has_days ? text.substr(dash + 1) : text, ":");
  if (parts.size() > 3) return 0;
  std::size_t unit = has_days ? 0 : parts.size() == 3 ? 1 : 2;
  if (has_days) parts.insert(parts.begin(), text.substr(0, dash));
  std::int64_t seconds = 0;
  for (const std::string_view part : parts) {
    if (part.empty() || part.size() > most_digits || !std::ranges::all_of(part, is_digit)) return 0;
    seconds += units.at(unit++) * std::stoll(std::string(part));
  }
  return seconds;
}

Verdict time_limit(std::string_view text) {
  if (seconds_in(text) > 0) return {};
  return Problem{"is not a time limit", R"(write it as Slurm does: "90" (minutes), "04:00:00" or "2-12:00:00")"};
}

Verdict absolute_path(std::string_view text) {
  return text.starts_with('/') ? Verdict() : Problem{"takes a path that starts with `/`"};
}

Verdict program(std::string_view text) {
  if (!text.starts_with('-') && text.find('=') == std::string_view::npos) return {};
  return Problem{"takes the name or path of a program, without arguments or `=`"};
}

Verdict gpu_request(std::string_view text) {
  if (text == "gpus-per-node" || text == "gres" || text == "none") return {};
  return Problem{R"(takes "gpus-per-node", "gres" or "none")"};
}

Verdict slurm_option(std::string_view text) {
  if (!text.starts_with("--") || text.size() == 2 || text.substr(0, text.find('=')).find(' ') != std::string_view::npos)
    return Problem{"lists long options, each in one piece", R"(as in "--qos=high")"};
  return {};
}

Verdict kubernetes_name(std::string_view text) {
  constexpr std::size_t longest = 63;
  const auto is_alphanumeric = [](char c) { return is_digit(c) || (c >= 'a' && c <= 'z'); };
  if (!text.empty() && text.size() <= longest && is_alphanumeric(text.front()) && is_alphanumeric(text.back()) &&
      std::ranges::all_of(text, [&](char c) { return is_alphanumeric(c) || c == '-' || c == '.'; })) {
    return {};
  }
  return Problem{"takes a Kubernetes name: at most 63 lower-case letters, digits and inner `-` or `.`"};
}

Verdict mount_form(std::string_view text) {
  const auto parts = split(text, ":");
  if (parts.size() <= 3 && (parts.size() < 3 || parts[2] == "ro" || parts[2] == "rw") &&
      parts[parts.size() == 1 ? 0 : 1].starts_with('/')) {
    return {};
  }
  return Problem{R"(lists "SOURCE:/TARGET", with ":ro" after one that is read-only)"};
}

Verdict claim(std::string_view text) {
  const Verdict form = mount_form(text);
  return form ? form : kubernetes_name(split(text, ":")[0]);
}

std::vector<Mount> to_mounts(const std::vector<std::string>& texts) {
  std::vector<Mount> mounts;
  for (const std::string& text : texts) {
    const auto parts = split(text, ":");
    mounts.push_back({std::string(parts[0]), std::string(parts[parts.size() == 1 ? 0 : 1]), parts.back() == "ro"});
  }
  return mounts;
}

class SiteReader {
 public:
  SiteReader(const Source& source, const Node& top, Site::State& site)
      : file_{&source}, top_(top), site_(site), fields_(top, errors_) {}

  void read() {
    read_kind();
    read_slurm();
    read_kubernetes();
    read_container();
    read_secrets();
    read_variables();
    fields_.report_unknown_keys();
    errors_.sort_by_position();
    errors_.throw_if_any();
  }

 private:
  void read_kind() {
    const Node* kind = fields_.find("kind", Kind::text);
    if (top_.find("kind") == nullptr) errors_.error(file_, R"(a site file starts with kind = "site")");
    // The other keys of a recipe would only give echoes.
    if (kind != nullptr && kind->value.as_text() != "site")
      fail(kind->origin, R"(this is not a site file: its `kind` is not "site")");
    fields_.find("description", Kind::text);
  }

  void read_slurm() {
    auto& slurm = site_.slurm;
    fields_.find("slurm", Kind::table);
    fields_.text("slurm.account", slurm.account);
    fields_.text("slurm.partition", slurm.partition);
    fields_.text("slurm.image", slurm.image);
    fields_.text("slurm.gpu_request", slurm.gpu_request, gpu_request);
    fields_.text("slurm.mpi", slurm.mpi);
    fields_.flag("slurm.segment", slurm.segment);
    fields_.flag("slurm.pyxis", slurm.pyxis);
    fields_.flag("slurm.numactl", slurm.numactl);
    slurm.sbatch_options = fields_.texts("slurm.sbatch_options", slurm_option);
    slurm.srun_options = fields_.texts("slurm.srun_options", slurm_option);
    const Node* table = top_.find("slurm");
    const Node* image = table == nullptr ? nullptr : table->find("image");
    if (slurm.pyxis && image == nullptr && top_.find("image") == nullptr)
      errors_.error(table->find("pyxis")->key_origin, "Pyxis needs an `image`");
    if (image != nullptr && !slurm.pyxis)
      errors_.error(image->key_origin, "`slurm.image` has no effect without `pyxis = true`");
  }

  void read_kubernetes() {
    auto& kubernetes = site_.kubernetes;
    fields_.find("kubernetes", Kind::table);
    fields_.text("kubernetes.namespace", kubernetes.name_space, kubernetes_name);
    fields_.text("kubernetes.queue", kubernetes.queue, kubernetes_name);
    fields_.text("kubernetes.segment_topology", kubernetes.segment_topology);
    fields_.flag("kubernetes.compute_domain", kubernetes.compute_domain);
    fields_.text("kubernetes.secrets_from", kubernetes.secrets_from, kubernetes_name);
    fields_.text("kubernetes.torchrun", kubernetes.torchrun, program);
    kubernetes.claims = to_mounts(fields_.texts("kubernetes.claims", claim));
    for (const Node* label : fields_.scalars("kubernetes.node_selector"))
      kubernetes.node_selector.emplace(label->key, python_text(label->value));
    for (const Node* resource : fields_.scalars("kubernetes.resources"))
      kubernetes.resources.emplace(resource->key, python_text(resource->value));
  }

  void read_container() {
    fields_.text("image", site_.image);
    fields_.text("workdir", site_.workdir, absolute_path);
    fields_.text("python", site_.python, program);
    fields_.text("bridge_dir", site_.bridge_dir, absolute_path);
    std::string time;
    fields_.text("time", time, time_limit);
    site_.seconds = seconds_in(time);
    site_.droppable_keys = fields_.texts("droppable_keys");
    site_.mounts = to_mounts(fields_.texts("mounts", [&](std::string_view text) -> Verdict {
      // Pyxis splits its list at commas, and writes each mount as a line of an fstab.
      if (site_.slurm.pyxis && text.find_first_of(", \\") != std::string_view::npos)
        return Problem{"holds a comma, space or backslash, which Pyxis cannot carry", "mount a link to that folder"};
      return text.starts_with('/') ? mount_form(text) : absolute_path(text);
    }));
  }

  void read_secrets() {
    const Node* list = fields_.find("secrets", Kind::list);
    for (const Node& item : list == nullptr ? std::span<const Node>() : list->children()) {
      const std::string name(item.value.is_text() ? item.value.as_text() : "");
      if (const Verdict problem = variable_problem(name, "")) {
        // What is no name may be the secret itself, so its line is not quoted.
        errors_.add({.message = "`secrets` lists names, never values: " + problem->message,
                     .position = item.origin.position()});
      } else if (!is_forwarded(name)) {
        site_.secrets.push_back(name);
      }
    }
  }

  bool is_forwarded(std::string_view name) const {
    return std::ranges::find(site_.secrets, name) != site_.secrets.end();
  }

  void read_variables() {
    for (const Node* variable : fields_.scalars(environment_section)) {
      const std::string value = python_text(variable->value);
      if (schema.secrets.holds_secret(variable->key, variable->value) || is_forwarded(variable->key)) {
        const Problem problem = written_secret(variable->key, variable->key);
        errors_.add({.message = problem.message, .position = variable->key_origin.position(), .help = {problem.help}});
      } else if (const Verdict problem = variable_problem(variable->key, value)) {
        errors_.error(variable->key_origin, problem->message);
      }
      site_.env_vars.emplace(variable->key, value);
    }
  }

  Origin file_;
  const Node& top_;
  Site::State& site_;
  Diagnostics errors_;
  SiteFields fields_;
};

[[noreturn]] void fail_unknown_site(const Roots& roots, std::string_view name) {
  std::vector<std::string> sites;
  for (const auto& root : roots.list) {
    for (const std::string_view each : root->names()) {
      if (root->find(each).empty()) sites.push_back(fmt::format("`{}`", each));
    }
  }
  fail({}, fmt::format("no site is named `{}`", shorten(name)),
       "give the path of a .toml file" + (sites.empty() ? "" : ", or " + list_in_words(sites, "or")));
}

}  // namespace

Site Site::parse(std::string text, std::string path) {
  Source source{std::move(path), std::move(text), &schema.secrets};
  prepare_text(source);
  Arena arena;
  const Node top = parse_toml(source, arena, arena);
  auto state = std::make_shared<State>(State{.path = source.path});
  SiteReader(source, top, *state).read();
  return Site(std::move(state));
}

const std::string& Site::path() const { return state_->path; }

Site open_site(std::span<const Document* const> files) {
  const Document& file = *files[0];
  if (files.size() > 1)
    throw Error(fmt::format("`{}` has this name too, in the same root", files[1]->source.path), {file.source.path});
  if (file.source.text.empty() && !file.errors.empty()) throw Error(file.errors);
  return Site::parse(file.source.text, file.source.path);
}

Site Site::open(const Catalog& catalog, std::string_view site) {
  if (site.find('/') != std::string_view::npos || lower(site).ends_with(".toml"))
    return parse(read_file(std::string(site)), std::string(site));
  const std::shared_ptr<const Roots> roots = catalog.snapshot()->roots;
  for (const auto& root : roots->list) {
    if (const auto files = root->find_sites(site); !files.empty()) return open_site(files);
  }
  fail_unknown_site(*roots, site);
}

}  // namespace roux
