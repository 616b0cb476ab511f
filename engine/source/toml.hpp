#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/arena.hpp"
#include "source/node.hpp"

namespace roux {

/// The file's top table. Values live in `values`; the tree of positions in `nodes`. Throws roux::Error.
Node parse_toml(const Source& source, Arena& values, Arena& nodes);

/// One TOML value, with all of its parts placed at `origin`; nothing if the text is not one.
std::optional<Node> parse_toml_value(std::string_view text, Origin origin, Arena& arena);

/// The parts of a dotted key, which may be quoted as in TOML; empty if the text is not one.
std::vector<std::string_view> parse_dotted_key(std::string_view text, Arena& arena);

}  // namespace roux
