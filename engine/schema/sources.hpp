#pragma once

#include <optional>
#include <vector>

#include "schema/names.hpp"

// Data paths with weights, in Megatron's two forms: `[weight, path, weight, path]`, and `[[paths], [weights]]`.
// Without weights they are `[path, path]` and `[[paths], null]`.
namespace roux {

struct DataSource {
  Value path;
  Value weight;  ///< Absent if there is none.
};

struct DataSources {
  std::vector<DataSource> list;  ///< All have a weight, or none has.
  std::optional<Problem> problem;
};

inline bool is_weighted(const Schema& in, const Target& target) {
  return target.slot != no_slot && target.path.empty() && in.keys[target.slot].is(Key::weighted);
}

/// Takes a list in either form.
DataSources read_sources(Value list);
/// In the form that a key of this type takes.
Value write_sources(std::span<const DataSource> sources, Type type, Arena& arena);

}  // namespace roux
