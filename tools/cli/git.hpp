#pragma once

#include <string>
#include <vector>

#include "roux/catalog.hpp"

namespace roux::cli {

/// The TOML files that git has in the folder at a revision, links followed. It reads objects only, so the working
/// tree and the index stay as they are. Throws roux::Error.
std::vector<FileText> toml_files_at(const std::string& folder, const std::string& revision);

}  // namespace roux::cli
