#pragma once

#include <cstring>
#include <string_view>

namespace roux {

/// Copies the text and gives the end of the copy. For the few bytes of a name, a call of memcpy costs more than this.
[[gnu::always_inline]] inline char* put_text(char* at, std::string_view text) {
  const std::size_t size = text.size();
  // Two copies of a fixed size, which may overlap.
  const auto from_both_ends = [&](std::size_t half) {
    std::memcpy(at, text.data(), half);
    std::memcpy(at + size - half, text.data() + size - half, half);
    return at + size;
  };
  if (size < 4) {
    if (size >= 2) return from_both_ends(2);
    return size == 0 ? at : from_both_ends(1);
  }
  if (size < 16) return size < 8 ? from_both_ends(4) : from_both_ends(8);
  if (size <= 32) return from_both_ends(16);
  return size <= 64 ? from_both_ends(32) : static_cast<char*>(std::memcpy(at, text.data(), size)) + size;
}

}  // namespace roux
