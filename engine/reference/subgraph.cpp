// The parts of a catalogue's graph that are worth a drawing of their own.

#include <map>
#include <set>

#include "roux/graph.hpp"

namespace roux {

namespace {

using Paths = std::set<std::string_view>;
using Arrows = std::multimap<std::string_view, std::string_view>;

Paths reach(Paths found, const Arrows& arrows) {
  for (std::vector<std::string_view> left(found.begin(), found.end()); !left.empty();) {
    auto [arrow, end] = arrows.equal_range(left.back());
    left.pop_back();
    for (; arrow != end; ++arrow) {
      if (found.insert(arrow->second).second) left.push_back(arrow->second);
    }
  }
  return found;
}

Paths in_named_roots(std::span<const FileInfo> files) {
  Paths paths;
  for (const FileInfo& file : files) {
    if (file.in_named_root) paths.insert(file.path);
  }
  return paths;
}

/// A link to a file that is left out goes too. One to a missing file stays.
std::vector<FileInfo> only(std::span<const FileInfo> files, const Paths& kept) {
  std::vector<FileInfo> chosen;
  for (const FileInfo& file : files) {
    if (!kept.contains(file.path)) continue;
    std::erase_if(chosen.emplace_back(file).links,
                  [&](const FileInfo::Link& link) { return !link.path.empty() && !kept.contains(link.path); });
  }
  return chosen;
}

}  // namespace

std::vector<FileInfo> files_of_named_roots(std::span<const FileInfo> files) {
  Paths kept = in_named_roots(files);
  if (kept.empty()) return {files.begin(), files.end()};
  for (const FileInfo& file : files) {
    for (const FileInfo::Link& link : file.links) {
      if (file.in_named_root) kept.insert(link.path);
    }
  }
  return only(files, kept);
}

std::vector<FileInfo> users_of(std::span<const FileInfo> files, const std::string& path, bool named_roots_only) {
  Arrows to_users;
  Arrows to_used;
  for (const FileInfo& file : files) {
    for (const FileInfo::Link& link : file.links) {
      to_users.emplace(link.path, file.path);
      to_used.emplace(file.path, link.path);
    }
  }
  Paths kept = reach({path}, to_users);
  if (named_roots_only) {
    const Paths used = reach(in_named_roots(files), to_used);
    std::erase_if(kept, [&](std::string_view each) { return each != path && !used.contains(each); });
  }
  return only(files, kept);
}

}  // namespace roux
