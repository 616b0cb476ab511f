#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace roux {

/// Builds text. Unlike std::string's, its appends are inlined, which halves the time to emit a config.
class Output {
 public:
  explicit Output(std::size_t expected_size = 64) : text_(expected_size, '\0') {}

  Output& operator<<(std::string_view text) {
    if (!text.empty()) std::memcpy(claim(text.size()), text.data(), text.size());
    return *this;
  }
  Output& operator<<(char c) {
    *claim(1) = c;
    return *this;
  }
  void spaces(std::size_t count) { std::memset(claim(count), ' ', count); }

  /// For a caller that writes at most `count` bytes itself, and then says where it stopped.
  char* room_for(std::size_t count) {
    if (count > text_.size() - used_) [[unlikely]] {
      grow(count);
    }
    return text_.data() + used_;
  }
  void advance_to(const char* end) { used_ = static_cast<std::size_t>(end - text_.data()); }

  void integer(std::int64_t number) {
    if (number < 0 || number > 9) return long_integer(number);
    *this << static_cast<char>('0' + number);
  }
  /// As Python's repr prints it.
  void real(double number);
  /// In double quotes, with only the escapes that JSON, TOML and YAML share.
  void quoted(std::string_view text);

  std::size_t size() const { return used_; }
  std::string take() {
    text_.resize(used_);
    used_ = 0;
    return std::move(text_);
  }

 private:
  char* claim(std::size_t count) {
    char* start = room_for(count);
    used_ += count;
    return start;
  }
  void long_integer(std::int64_t number);
  void grow(std::size_t count);

  std::string text_;
  std::size_t used_ = 0;
};

std::string float_text(double number);
std::string quoted(std::string_view text);
/// One word for a POSIX shell, quoted unless it is plain.
std::string shell_word(std::string_view text);
/// One part of a dotted TOML key, quoted unless it is bare.
std::string toml_key(std::string_view part);

}  // namespace roux
