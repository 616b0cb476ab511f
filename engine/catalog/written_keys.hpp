#pragma once

#include <map>
#include <set>

#include "catalog/document.hpp"

namespace roux {

/// What some files write, to tell whether another file's write gets in their way.
class WrittenKeys {
 public:
  explicit WrittenKeys(const Schema& schema) : schema_(schema) {}

  void add(const Document& file);
  /// Whether the write is to one of the keys, to a part of one, or to what holds one. Adds the comparisons to `work`.
  bool touches(const Write& write, std::size_t& work) const;

 private:
  const Schema& schema_;
  std::multimap<std::pair<Slot, std::string_view>, Path> paths_;
  std::set<Slot> sections_with_keys_;
};

}  // namespace roux
