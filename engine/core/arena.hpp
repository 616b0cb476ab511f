#pragma once

#include <algorithm>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <type_traits>

namespace roux {

/// Holds what values and formulas point to, and frees it all at once.
class Arena final : public std::pmr::monotonic_buffer_resource {
 public:
  // The host may have replaced the default resource with one that is not thread-safe.
  explicit Arena(std::size_t first_block = 512)
      : monotonic_buffer_resource(first_block, std::pmr::new_delete_resource()) {}

  template <class T>
  std::span<T> array(std::size_t size) {
    T* items = room_for<T>(size);
    std::uninitialized_value_construct_n(items, size);
    return {items, size};
  }

  template <class Range, class T = std::remove_cvref_t<decltype(*std::declval<Range>().begin())>>
  std::span<T> copy(const Range& range) {
    T* items = room_for<T>(range.size());
    std::uninitialized_copy(range.begin(), range.end(), items);
    return {items, range.size()};
  }

  template <class T>
  T* keep(const T& object) {
    return std::construct_at(room_for<T>(1), object);
  }

  /// Uninitialised.
  template <class T>
  T* room_for(std::size_t size) {
    static_assert(std::is_trivially_destructible_v<T>, "an arena runs no destructors");
    // Not through `allocate`, whose virtual call costs more than the work.
    return static_cast<T*>(do_allocate(std::max<std::size_t>(size * sizeof(T), 1), alignof(T)));
  }

  std::string_view text(std::string_view text) { return {copy(text).data(), text.size()}; }
};

}  // namespace roux
