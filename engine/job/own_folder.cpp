#include "job/own_folder.hpp"

#include "job/terms.hpp"
#include "source/paths.hpp"

namespace roux {

std::vector<Setting> settings_for_own_folder(const Effective& config, Arena& arena) {
  JobTerms terms(config);
  const std::string shared = terms.text("shared_run_folder");
  const std::string own = join_path(folder_of(shared), printable(config.resolved.plan().recipe->name));
  std::vector<Setting> settings;
  for (const std::string& key : terms.texts("keys_in_shared_folder")) {
    const std::string_view rest = terms.read(key).as_text().substr(shared.size());
    settings.push_back({.key = key, .value = make_text(arena, own + std::string(rest))});
  }
  return settings;
}

}  // namespace roux
