#include <cmath>

#include "core/diagnostics.hpp"
#include "core/json.hpp"
#include "core/limits.hpp"
#include "core/values.hpp"
#include "support.hpp"

namespace roux::testing {

TEST_CASE("numbers compare exactly, whatever their kind") {
  CHECK(Value::integer(1) == Value::real(1.0));
  CHECK_FALSE(identical(Value::integer(1), Value::real(1.0)));
  CHECK(Value::integer(1) != Value::boolean(true));
  CHECK(Value::integer((std::int64_t{1} << 53) + 1) != Value::real(0x1p53));
  CHECK(Value::real(NAN) == Value::real(NAN));
  CHECK(Value() != Value::null());
}

TEST_CASE("reading a value as the wrong kind throws") {
  CHECK(error_of([] { Value::text("1").as_int(); }) == Has{"expected an integer, found text"});
}

TEST_CASE("floats print as Python prints them") {
  CHECK(float_text(1) == "1.0");
  CHECK(float_text(0.1) == "0.1");
  CHECK(float_text(1e-4) == "0.0001");
  CHECK(float_text(1e-5) == "1e-05");
  CHECK(float_text(1e16) == "1e+16");
  CHECK(float_text(-0.0) == "-0.0");
  CHECK(Value::real(INFINITY).json() == "\"inf\"");
}

TEST_CASE("text is quoted for each destination") {
  CHECK(roux::quoted("a\"\\\n\x01\x7f é\u2028") == "\"a\\\"\\\\\\n\\u0001\\u007f é\\u2028\"");
  CHECK(shell_word("a=1,b:2") == "a=1,b:2");
  CHECK(shell_word("it's $x") == "'it'\\''s $x'");
  CHECK(shell_word("~x") == "'~x'");
  CHECK(shell_word("") == "''");
  CHECK(toml_key("a.b") == "\"a.b\"");
  CHECK(printable("\x1b[0m\n") == "\\x1b[0m\\n");
  CHECK(printable("\u009b[0m\u2028\uffff £€…😀") == "\\u009b[0m\\u2028\\uffff £€…😀");
}

TEST_CASE("only well-formed UTF-8 is text") {
  CHECK(is_utf8("aé€😀"));
  for (const char* bad : {"\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82", "\x80"})
    CHECK_FALSE(is_utf8(bad));
}

TEST_CASE("the nearest name does not depend on the order of the candidates") {
  for (const auto& candidates : {std::vector<std::string>{"cat", "bat", "horse"}, {"horse", "bat", "cat"}}) {
    Nearest nearest("hat");
    for (const std::string& candidate : candidates) nearest.consider(candidate);
    CHECK(nearest.best() == "bat");
  }
  Nearest far("elephant");
  far.consider("cat");
  CHECK(far.hint().empty());
}

TEST_CASE("a caret lines up past tabs and wide characters, and a long line is cut") {
  const Source source{"f", "x\n\té = 1\r\n" + repeat("a", 5000)};
  const std::vector<Diagnostic> near = {make_diagnostic({&source, 2, 4}, "here")};
  CHECK(render(near) == "f:2:4: error: here\n  | \té = 1\n  | \t  ^\n");
  CHECK(make_diagnostic({&source, 3, 2500}, "far").source_line.size() < 220);
}

TEST_CASE("errors are counted once, and up to a limit") {
  Diagnostics errors;
  errors.error({}, "same");
  errors.error({}, "same");
  CHECK(errors.list().size() == 1);
  for (int i = 0; i < 1000; ++i) errors.error({}, std::to_string(i));
  CHECK(errors.list().size() == limits::errors_shown + 1);
}

}  // namespace roux::testing
