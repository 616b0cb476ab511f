#pragma once

#include <vector>

#include "check/effective.hpp"
#include "roux/request.hpp"

namespace roux {

/// Bridge's training recipes all save to one folder and resume from it, so two jobs would mix their checkpoints. These
/// settings move a run that names no folder to one with its recipe's name. Their values live in the arena.
std::vector<Setting> settings_for_own_folder(const Effective& config, Arena& arena);

}  // namespace roux
