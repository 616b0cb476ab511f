// Takes the fingerprints of a root, and compares two sets of them.
#include "roux/lock.hpp"

#include "core/diagnostics.hpp"
#include "source/files.hpp"

namespace roux {

Lock Lock::of(const Catalog& catalog) {
  Lock lock;
  Diagnostics errors;
  for (const FileInfo& file : catalog.recipes()) {
    if (file.root != 0 || errors.full()) continue;
    try {
      // TOML cannot hold a name that is not UTF-8.
      lock.fingerprints[is_utf8(file.name) ? file.name : printable(file.name)] =
          catalog.resolve(file.name, {.check = false}).fingerprint();
    } catch (const Error& error) {
      errors.add(error.diagnostics());
    }
  }
  errors.throw_if_any();
  return lock;
}

std::string Lock::path_for(const Catalog& catalog) { return join_path(catalog.roots().front(), "roux.lock"); }

Drift Lock::drift_from(const Lock& earlier) const {
  Drift drift;
  for (const auto& [name, fingerprint] : fingerprints) {
    const auto locked = earlier.fingerprints.find(name);
    if (locked == earlier.fingerprints.end()) {
      drift.added.push_back(name);
    } else if (locked->second != fingerprint) {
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
