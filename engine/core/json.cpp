#include "core/json.hpp"

#include <cmath>
#include <utility>

#include "core/text.hpp"

namespace roux {

void write_json(Output& out, Value value) {
  std::string_view separator;
  switch (value.kind()) {
    case Kind::absent:
    case Kind::null: out << "null"; break;
    case Kind::boolean: out << (value.as_bool() ? "true" : "false"); break;
    case Kind::integer: out.integer(value.as_int()); break;
    case Kind::real:
      if (std::isfinite(value.as_float())) return out.real(value.as_float());
      out.quoted(float_text(value.as_float()));
      break;
    case Kind::text: out.quoted(value.as_text()); break;
    case Kind::list:
      out << '[';
      for (const Value& item : value.as_list()) write_json(out << std::exchange(separator, ", "), item);
      out << ']';
      break;
    case Kind::table:
      out << '{';
      for (const Member& member : value.as_table()) {
        (out << std::exchange(separator, ", ")).quoted(member.key);
        write_json(out << ": ", member.value);
      }
      out << '}';
      break;
  }
}

std::string show(Value value) {
  if (value.is_absent()) return "(absent)";
  return value.kind() == Kind::real ? float_text(value.as_float()) : shorten(value.json());
}

void Json::separate() {
  if (std::exchange(after_key_, false) || closers_.empty()) return;
  out_ << (std::exchange(empty_, false) ? "\n" : ",\n");
  out_.spaces(2 * closers_.size());
}

Json& Json::open(char opener, char closer) {
  separate();
  out_ << opener;
  closers_ += closer;
  empty_ = true;
  return *this;
}

Json& Json::end() {
  if (!std::exchange(empty_, false)) (out_ << '\n').spaces(2 * (closers_.size() - 1));
  out_ << closers_.back();
  closers_.pop_back();
  return *this;
}

Json& Json::key(std::string_view name) {
  text(name).out_ << ": ";
  after_key_ = true;
  return *this;
}

Json& Json::value(Value value) {
  separate();
  write_json(out_, value);
  return *this;
}

Json& Json::text(std::string_view text) {
  return is_utf8(text) ? value(Value::text(text)) : value(Value::text(printable(text)));
}

Json& Json::raw(std::string_view json) {
  separate();
  out_ << replace_all(trim(json), "\n", "\n" + std::string(2 * closers_.size(), ' '));
  return *this;
}

Json& Json::texts(std::string_view name, const std::vector<std::string>& given) {
  key(name).begin_array();
  for (const std::string& item : given) text(item);
  return end();
}

Json& Json::position(const Position& position) {
  const auto number = [](std::uint32_t n) { return n == 0 ? Value::null() : Value::integer(n); };
  if (position.file.empty()) {
    field("file", Value::null());
  } else {
    field("file", position.file);
  }
  return field("line", number(position.line)).field("column", number(position.column));
}

}  // namespace roux
