#include "support.hpp"

namespace roux::testing {
namespace {

/// Each diagnostic's id, with `?` after a warning's.
std::string ids(const std::vector<std::string>& texts, const Request& request = {}) {
  std::vector<std::string> files = texts;
  files[0].insert(0, "base = '" + std::string(stock) + "'\n");
  std::string found;
  for (const Diagnostic& each : resolve_texts(files, request).check().diagnostics)
    found += each.rule + (each.severity == Severity::warning ? "? " : " ");
  return found;
}

constexpr std::string_view layer = "kind = 'layer'\n[overrides]\nrun.stop_at = ";

}  // namespace

TEST_CASE("one cause gives one error, with values that pass") {
  const Catalog catalog = catalog_of({});
  const Report report = catalog.check(stock, {.set = {{"run.batch", "1000"}}});
  REQUIRE(report.diagnostics.size() == 1);
  REQUIRE_FALSE(report.diagnostics[0].suggestions.empty());
  CHECK(report.diagnostics[0].suggestions[0].json == "1024");
  for (const Suggestion& each : report.diagnostics[0].suggestions)
    CHECK(catalog.check(stock, {.set = {{each.key, each.json}}}).ok());
}

TEST_CASE("resolve tells a broken rule from bad input") {
  const auto breaks_rules = [](const std::string& text) {
    try {
      catalog_of({}).resolve(stock, {.set = {{"run.batch", text}}});
    } catch (const Error& error) {
      return error.breaks_rules() ? "rule" : "input";
    }
    return "neither";
  };
  CHECK(std::string(breaks_rules("1000")) == "rule");
  CHECK(std::string(breaks_rules("many")) == "input");
}

TEST_CASE("an override that start-up undoes is an error, or a warning beside its governing key") {
  CHECK(ids({"[overrides]\nnet.wide_sums = true"}) == "ignored_override ");
  CHECK(ids({"[overrides]\nnet.wide_sums = true\nstyle.wide_sums = false"}) == "ignored_override? ");
  CHECK(ids({"[overrides]\nnet.wide_sums = true\nstyle.wide_sums = true"}).empty());
  CHECK(ids({"null = ['run.spare']"}).empty());
}

TEST_CASE("lints find what has no effect, and leave ordinary overrides alone") {
  const std::string one = std::string(layer) + "1";
  const std::string two = std::string(layer) + "2";
  CHECK(ids({"final = ['b']\n[overrides]\nrun.stop_at = 2", one}) == "undone_write? ");
  CHECK(ids({"final = ['b']\n[overrides]\nrun.stop_at = 1", one}).empty());
  CHECK(ids({"layers = ['b', 'c']", one, two}) == "dead_layer? ");
  CHECK(ids({"layers = ['b', 'c']", "when = 'false'\n" + one, two}).empty());
  CHECK(ids({"layers = ['b']\n[derive]\nrun.stop_at = 'run.stop_at + 1'", one}).empty());
  CHECK(ids({"layers = ['b']", one}, {.set = {{"run.stop_at", "3"}}}).empty());
  CHECK(ids({"[params]\nworker = 8"}) == "unread_param? ");
}

TEST_CASE("a known issue excuses broken rules in a check of everything, and only while they are broken") {
  const std::string marked = "base = '" + std::string(stock) + "'\nknown_issue = 'why'\n";
  const Catalog catalog = catalog_of({{"0bad.toml", marked + "[overrides]\nrun.batch = 1000"},
                                      {"1good.toml", marked},
                                      {"2child.toml", "base = '0bad'"}});
  const std::vector<Report> reports = catalog.check_all();
  CHECK(reports[0].ok());
  CHECK(render(reports[1].diagnostics) == Has{"stale_known_issue"});
  CHECK_FALSE(reports[2].ok());
  CHECK(error_of([&] { catalog.resolve("0bad"); }) == Has{"known issue: why"});
}

TEST_CASE("a check of everything finds mistakes in files that no recipe uses") {
  const Catalog catalog =
      catalog_of({{"x.toml", "kind = 'layer'\nlayers = ['y', 'nope']"}, {"y.toml", "kind = 'layer'\nbase = 'x'"}});
  const std::string found = render(catalog.check_all().back().diagnostics);
  CHECK(found == Has{"no file named `nope`"});
  CHECK(found == Has{"x → y → x"});
}

TEST_CASE("a layer can be checked by itself") {
  const Catalog catalog = catalog_of({{"x.toml", "kind = 'layer'\n[overrides]\ndice.sed = 1"}});
  CHECK(catalog.check("fast").ok());
  CHECK(catalog.check("x").bad_input());
}

TEST_CASE("a layout past the limit is refused at its position") {
  const Report report = catalog_of({}).check(stock, {.set = {{"net.plan", "t*999999"}}});
  CHECK(render(report.diagnostics) == Has{"<request>:1:7: error"});
  CHECK(render(report.diagnostics) == Has{"limit"});
}

TEST_CASE("the effective config is what start-up leaves, and explain says why") {
  const Config config = catalog_of({}).resolve(stock);
  CHECK(config.get("net.format").is_null());
  CHECK(config.effective().get("net.format").as_text() == "hybrid");
  CHECK(config.explain("net.format").text() == Has{"style.format = \"hybrid\""});
}

}  // namespace roux::testing
