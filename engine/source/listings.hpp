#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace roux {

/// What some folders held when the library was built or installed. Listing the shipped catalogue would be a third
/// of a cold start. A listing is used only while the folder has the same inode and change time, which the kernel
/// moves whenever a name is added, removed or renamed, so it cannot be stale.
class Listings {
 public:
  Listings() = default;
  /// From what `record` wrote. Bytes that do not fit are ignored.
  explicit Listings(std::string recorded);
  Listings(const Listings&) = delete;
  Listings& operator=(const Listings&) = delete;

  /// Adds a folder's record to `recorded`. Each of the entries is a `d_type` byte, a name and a NUL.
  static void record(const struct stat& folder, std::string_view entries, std::string& recorded);

  bool empty() const { return records_.empty(); }
  /// The entries of the folder, if it is as it was.
  std::optional<std::string_view> find(const std::string& folder) const;

 private:
  std::string recorded_;
  std::vector<std::string_view> records_;
};

}  // namespace roux
