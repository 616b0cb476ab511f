#pragma once

#include <cstdint>
#include <string>

#include "source/node.hpp"

// A parsed file as bytes without pointers, which the build can put into the library.
namespace roux {

std::string pack(const Node& top);
/// The tree that was packed, with its positions in `source`. Its keys and texts point into `bytes`.
Node unpack(std::string_view bytes, const Source& source, Arena& values, Arena& nodes);

/// Tells whether a file is the one that was packed.
std::uint64_t digest_of(std::string_view text);

}  // namespace roux
