// Takes the fingerprints of a root, and compares two sets of them.
#include "roux/lock.hpp"

#include <algorithm>

#include "core/diagnostics.hpp"
#include "source/files.hpp"

namespace roux {

Lock Lock::of(const Catalog& catalog) {
  Lock lock;
  Diagnostics errors;
  for (const FileInfo& file : catalog.recipes()) {
    if (file.root != 0 || errors.full()) continue;
    try {
      const Config config = catalog.resolve(file.name, {.check = false, .history = false});
      // TOML cannot hold a name that is not UTF-8.
      lock.fingerprints[is_utf8(file.name) ? file.name : printable(file.name)] =
          config.fingerprint() + '-' + config.job_fingerprint();
    } catch (const Error& error) {
      errors.add(error.diagnostics());
    }
  }
  errors.throw_if_any();
  return lock;
}

std::string Lock::path_for(const Catalog& catalog) { return join_path(catalog.roots().front(), "roux.lock"); }

bool Lock::covers_jobs() const {
  return std::ranges::all_of(fingerprints,
                             [](const auto& entry) { return entry.second.find('-') != std::string::npos; });
}

Drift Lock::drift_from(const Lock& earlier) const {
  Drift drift;
  for (const auto& [name, fingerprint] : fingerprints) {
    const auto locked = earlier.fingerprints.find(name);
    if (locked == earlier.fingerprints.end()) {
      drift.added.push_back(name);
    } else if (!fingerprint.starts_with(locked->second) && !locked->second.starts_with(fingerprint)) {
      drift.changed.push_back(name);
    }
  }
  for (const auto& [name, fingerprint] : earlier.fingerprints) {
    if (!fingerprints.contains(name)) drift.removed.push_back(name);
  }
  return drift;
}

std::string Drift::text() const {
  std::string out;
  for (const auto& [label, names] :
       {std::pair{"drifted  ", &changed}, {"added    ", &added}, {"removed  ", &removed}}) {
    for (const std::string& name : *names) out += label + printable(name) + '\n';
  }
  return out;
}

}  // namespace roux
