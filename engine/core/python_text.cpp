#include "core/python_text.hpp"

#include <utility>

#include "core/output.hpp"
#include "core/text.hpp"
#include "roux/diagnostic.hpp"

namespace roux {
namespace {

std::string python_quoted(std::string_view raw) {
  const bool double_quotes = raw.find('\'') != std::string_view::npos && raw.find('"') == std::string_view::npos;
  const std::string body =
      printable(replace_all(replace_all(replace_all(raw, "\\", "\\\\"), "\t", "\\t"), "\r", "\\r"));
  return double_quotes ? '"' + body + '"' : '\'' + replace_all(body, "'", "\\'") + '\'';
}

/// What Python's `repr` gives.
void write_python(Output& out, Value value) {
  std::string_view separator;
  switch (value.kind()) {
    case Kind::boolean: out << (value.as_bool() ? "True" : "False"); break;
    case Kind::integer: out.integer(value.as_int()); break;
    case Kind::real: out.real(value.as_float()); break;
    case Kind::text: out << python_quoted(value.as_text()); break;
    case Kind::list:
      out << '[';
      for (const Value& item : value.as_list()) write_python(out << std::exchange(separator, ", "), item);
      out << ']';
      break;
    case Kind::table:
      out << '{';
      for (const auto& [key, item] : value.as_table())
        write_python(out << std::exchange(separator, ", ") << python_quoted(key) << ": ", item);
      out << '}';
      break;
    default: out << "None";
  }
}

}  // namespace

std::string python_text(Value value) {
  if (value.is_text()) return std::string(value.as_text());
  Output out;
  write_python(out, value);
  return out.take();
}

}  // namespace roux
