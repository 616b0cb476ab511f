#include "source/listings.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace roux {
namespace {

// A record is the size of the rest, the folder's identity, and its entries. The byte order is the machine's own:
// on another, no identity matches.
using Size = std::uint64_t;
using Identity = std::array<char, 3 * sizeof(std::int64_t)>;

Identity identity_of(const struct stat& folder) {
  return std::bit_cast<Identity>(std::array<std::int64_t, 3>{static_cast<std::int64_t>(folder.st_ino),
                                                             folder.st_ctim.tv_sec, folder.st_ctim.tv_nsec});
}

}  // namespace

Listings::Listings(std::string recorded) : recorded_(std::move(recorded)) {
  for (std::string_view rest = recorded_; rest.size() >= sizeof(Size);) {
    Size size = 0;
    std::memcpy(&size, rest.data(), sizeof(size));
    rest.remove_prefix(sizeof(size));
    if (size < sizeof(Identity) || size > rest.size()) break;
    records_.push_back(rest.substr(0, size));
    rest.remove_prefix(size);
  }
}

void Listings::record(const struct stat& folder, std::string_view entries, std::string& recorded) {
  const auto size = std::bit_cast<std::array<char, sizeof(Size)>>(Size{sizeof(Identity) + entries.size()});
  const Identity identity = identity_of(folder);
  recorded.append(size.data(), size.size()).append(identity.data(), identity.size()).append(entries);
}

std::optional<std::string_view> Listings::find(const std::string& folder) const {
  struct stat status {};
  if (empty() || stat(folder.c_str(), &status) != 0) return std::nullopt;
  const Identity identity = identity_of(status);
  const auto found = std::ranges::find_if(records_, [&](std::string_view record) {
    return std::memcmp(record.data(), identity.data(), sizeof(Identity)) == 0;
  });
  if (found == records_.end()) return std::nullopt;
  return found->substr(sizeof(Identity));
}

}  // namespace roux
