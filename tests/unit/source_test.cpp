#include "core/text.hpp"
#include "source/files.hpp"
#include "source/toml.hpp"
#include "source/yaml.hpp"
#include "support.hpp"

namespace roux::testing {
namespace {

/// The file as JSON, or its error.
std::string read(const std::string& text, bool is_yaml) {
  Source source{"f", text};
  Arena arena;
  std::string json;
  const std::string error = error_of([&] {
    prepare_text(source);
    json = (is_yaml ? parse_yaml(source, arena) : parse_toml(source, arena, arena)).value.json();
  });
  return json + error;
}

std::string toml(const std::string& text) { return read(text, false); }
std::string yaml(const std::string& text) { return read(text, true); }

}  // namespace

TEST_CASE("TOML reads the same however it was saved") {
  CHECK(toml("\xEF\xBB\xBF[a]\r\n\tb\t=\t1\r\n") == R"({"a": {"b": 1}})");
  CHECK(toml(std::string("\xFF\xFE"
                         "a\0",
                         4)) == Has{"save it as UTF-8"});
  CHECK(toml("a = 1\nb = '\xE9'") == Has{"f:2:1: error: this line is not UTF-8"});
  CHECK(toml("a = “x”") == Has{"f:1:5: error: this is a curly quote"});
  CHECK(toml("a =\u00A01") == Has{"non-breaking"});
  CHECK(toml("```toml\na = 1\n```") == Has{"code fence"});
  CHECK(toml("a = 2024-01-01") == Has{"put it in quotes"});
}

TEST_CASE("input that trips toml++ gives an ordinary error") {
  for (const char* text : {"[&", "[.a]", "a=[1,}", "é = 1"}) CHECK(toml(text) == Has{"f:1:"});
  CHECK(toml("a = \"\"\"x\\\n é\"\"\"") == R"({"a": "xé"})");
}

TEST_CASE("TOML is refused past the limit of nesting, however the depth comes about") {
  CHECK(toml(repeat("a.", 50'000) + "a = 1") == Has{"deeper than the limit"});
  CHECK(toml("[" + repeat("a.", 50'000) + "a]") == Has{"deeper than the limit"});
  CHECK(toml("a = " + repeat("[", 50'000)) == Has{"deeper than the limit"});
  CHECK(toml("a = " + repeat("{a.a.a.a.a.a.a.a = ", 30) + "1" + repeat("}", 30)) == Has{"deeper than the limit"});
  CHECK(toml("a = '" + repeat(".[", 500) + "' # " + repeat(".{", 500) + "\nb = [" + repeat("1.5, ", 500) + "]") ==
        Has{"{\"a\": "});
}

TEST_CASE("a dotted key may have quoted parts, and a value nothing after it") {
  Arena arena;
  CHECK(parse_dotted_key("a . 'b.c'", arena) == std::vector<std::string_view>{"a", "b.c"});
  CHECK(parse_dotted_key("a..b", arena).empty());
  CHECK(parse_toml_value("[1, 'a']", {}, arena).has_value());
  for (const char* text : {"1 # note", "1, w = 2", "1}\nx = {y = 2", "1} # "})
    CHECK_FALSE(parse_toml_value(text, {}, arena).has_value());
}

TEST_CASE("YAML scalars are typed as PyYAML types them") {
  CHECK(yaml("[1e-4, 1.0e-4, 1.0e4, NO, 'NO', y, 010, 08, 0x1f, 1:30, 1_0, -.inf, ~, .5, -.5, !!str 1]") ==
        R"(["1e-4", 0.0001, "1.0e4", false, "NO", "y", 8, "08", 31, 90, 10, "-inf", null, 0.5, "-.5", "1"])");
  CHECK(yaml("a: 99999999999999999999") == Has{"64 bits"});
}

TEST_CASE("YAML anchors and merges work, and what is ambiguous or not data is refused") {
  CHECK(yaml("a: &x {p: 1, q: 2}\nb: {<<: *x, q: 3}") == R"({"a": {"p": 1, "q": 2}, "b": {"p": 1, "q": 3}})");
  CHECK(yaml("a: 1\na: 2") == Has{"f:2:1: error: the key `a` stands twice"});
  CHECK(yaml("a: 1\n---\na: 2") == Has{"more than one"});
  CHECK(yaml("a: !!python/object/apply:os.getcwd []") == Has{"runs no Python"});
  CHECK(yaml("a:\u00A01\nb: 2") == Has{"non-breaking space"});
  CHECK(yaml("a: &x [*x]") == Has{"no anchor"});
}

TEST_CASE("YAML is refused past the limits of nesting and aliases") {
  CHECK(yaml(repeat("[", 100'000)) == Has{"deeper than the limit"});
  std::string wide = "a0: &a0 [1]\n";
  std::string deep = wide;
  for (int i = 1; i < 100; ++i) {
    const std::string start = "a" + std::to_string(i) + ": &a" + std::to_string(i) + " [";
    const std::string alias = "*a" + std::to_string(i - 1) + ", ";
    wide += start + repeat(alias, 9) + "]\n";
    deep += start + alias + "]\n";
  }
  CHECK(yaml(wide) == Has{"aliases expanded"});
  CHECK(yaml(deep) == Has{"deeper than the limit"});
}

}  // namespace roux::testing
