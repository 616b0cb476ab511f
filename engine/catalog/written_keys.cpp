#include "catalog/written_keys.hpp"

#include <algorithm>

namespace roux {

void WrittenKeys::add(const Document& file) {
  for (const Write& write : file.writes) {
    paths_.emplace(identity_of(schema_, write.target), write.target.path);
    if (const Slot section = section_slot_of(schema_, write.target); section != no_slot)
      sections_with_keys_.insert(section);
  }
}

bool WrittenKeys::touches(const Write& write, std::size_t& work) const {
  ++work;
  const Slot section = section_slot_of(schema_, write.target);
  if (sections_with_keys_.contains(write.target.slot) || (section != no_slot && paths_.contains({section, {}})))
    return true;
  const auto [first, end] = paths_.equal_range(identity_of(schema_, write.target));
  return std::any_of(first, end, [&](const auto& written) {
    ++work;
    return overlap(written.second, write.target.path);
  });
}

}  // namespace roux
