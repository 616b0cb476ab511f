#pragma once

#include <string>

#include "check/effective.hpp"
#include "snapshot/snapshot.hpp"

// Recipes made from configs.
namespace roux {

/// One self-contained recipe that resolves to the config, and passes the check if the config does.
std::string flat_recipe(View view, const Effective& effective);

/// See `Catalog::import_hub_config`.
std::string import_hub_config(const Snapshot& snapshot, const std::string& path, const std::string& hub_id);

/// See `Catalog::import_yaml`.
std::string import_yaml(const Snapshot& snapshot, const std::string& path, const ImportOptions& options);

}  // namespace roux
