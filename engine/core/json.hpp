#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/output.hpp"
#include "roux/diagnostic.hpp"
#include "roux/value.hpp"

namespace roux {

/// On one line. Infinity and NaN become text, since strict JSON lacks them.
void write_json(Output& out, Value value);
/// For a message: on one line, and shortened.
std::string show(Value value);

/// Writes an indented JSON report. Values stay on one line each.
class Json {
 public:
  Json& begin_object() { return open('{', '}'); }
  Json& begin_array() { return open('[', ']'); }
  Json& end();
  Json& key(std::string_view name);

  Json& value(Value value);
  /// Bytes that are not UTF-8, as a file's name may hold, are spelt out.
  Json& text(std::string_view text);
  /// Text that is JSON already.
  Json& raw(std::string_view json);

  /// Leaves an absent value out.
  Json& field(std::string_view name, Value given) { return given.is_absent() ? *this : key(name).value(given); }
  Json& field(std::string_view name, std::string_view given) { return key(name).text(given); }
  Json& flag(std::string_view name, bool given) { return field(name, Value::boolean(given)); }
  Json& texts(std::string_view name, const std::vector<std::string>& given);
  /// The fields `file`, `line` and `column`; null where there is no position.
  Json& position(const Position& position);

  std::string finish() { return (out_ << '\n').take(); }

 private:
  Json& open(char opener, char closer);
  void separate();

  Output out_;
  std::string closers_;
  bool empty_ = true;
  bool after_key_ = false;
};

}  // namespace roux
