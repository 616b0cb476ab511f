#include "support.hpp"

namespace roux::testing {
namespace {

/// Each diagnostic's id, with `?` after a warning's.
std::string ids(const std::vector<std::string>& texts, const Request& request = {}) {
  std::vector<std::string> files = texts;
  files[0].insert(0, "base = '" + std::string(deepseek) + "'\n");
  std::string found;
  for (const Diagnostic& each : resolve_texts(files, request).check().diagnostics)
    found += each.rule + (each.severity == Severity::warning ? "? " : " ");
  return found;
}

constexpr std::string_view layer = "kind = 'layer'\n[overrides]\ntrain.exit_interval = ";

}  // namespace

TEST_CASE("one cause gives one error, with values that pass") {
  const Catalog catalog = catalog_of({});
  const Report report = catalog.check(deepseek, {.set = {{"train.global_batch_size", "1000"}}});
  REQUIRE(report.diagnostics.size() == 1);
  REQUIRE_FALSE(report.diagnostics[0].suggestions.empty());
  CHECK(report.diagnostics[0].suggestions[0].json == "1024");
  for (const Suggestion& each : report.diagnostics[0].suggestions)
    CHECK(catalog.check(deepseek, {.set = {{each.key, each.json}}}).ok());
}

TEST_CASE("resolve tells a broken rule from bad input") {
  const auto breaks_rules = [](const std::string& text) {
    try {
      catalog_of({}).resolve(deepseek, {.set = {{"train.global_batch_size", text}}});
    } catch (const Error& error) {
      return error.breaks_rules() ? "rule" : "input";
    }
    return "neither";
  };
  CHECK(std::string(breaks_rules("1000")) == "rule");
  CHECK(std::string(breaks_rules("many")) == "input");
}

TEST_CASE("an override that start-up undoes is an error, or a warning beside its governing key") {
  CHECK(ids({"[overrides]\nddp.grad_reduce_in_fp32 = true"}) == "ignored_override ");
  CHECK(ids({"[overrides]\nddp.grad_reduce_in_fp32 = true\nmixed_precision.grad_reduce_in_fp32 = false"}) ==
        "ignored_override? ");
  CHECK(ids({"[overrides]\nddp.grad_reduce_in_fp32 = true\nmixed_precision.grad_reduce_in_fp32 = true"}).empty());
  CHECK(ids({"null = ['model.expert_tensor_parallel_size']"}).empty());
}

TEST_CASE("lints find what has no effect, and leave ordinary overrides alone") {
  const std::string one = std::string(layer) + "1";
  const std::string two = std::string(layer) + "2";
  CHECK(ids({"final = ['b']\n[overrides]\ntrain.exit_interval = 2", one}) == "undone_write? ");
  CHECK(ids({"final = ['b']\n[overrides]\ntrain.exit_interval = 1", one}).empty());
  CHECK(ids({"layers = ['b', 'c']", one, two}) == "dead_layer? ");
  CHECK(ids({"layers = ['b', 'c']", "when = 'false'\n" + one, two}).empty());
  CHECK(ids({"layers = ['b']\n[derive]\ntrain.exit_interval = 'train.exit_interval + 1'", one}).empty());
  CHECK(ids({"layers = ['b']", one}, {.set = {{"train.exit_interval", "3"}}}).empty());
  CHECK(ids({"[params]\nnum_gpu = 8"}) == "unread_param? ");
}

TEST_CASE("a known issue excuses broken rules in a check of everything, and only while they are broken") {
  const std::string marked = "base = '" + std::string(deepseek) + "'\nknown_issue = 'why'\n";
  const Catalog catalog = catalog_of({{"0bad.toml", marked + "[overrides]\ntrain.global_batch_size = 1000"},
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
  const Catalog catalog = catalog_of({{"x.toml", "kind = 'layer'\n[overrides]\nrng.sed = 1"}});
  CHECK(catalog.check("hsdp").ok());
  CHECK(catalog.check("x").bad_input());
}

TEST_CASE("a layout past the limit is refused at its position") {
  const Report report = catalog_of({}).check(deepseek, {.set = {{"model.pipeline_model_parallel_layout", "t*999999"}}});
  CHECK(render(report.diagnostics) == Has{"<request>:1:7: error"});
  CHECK(render(report.diagnostics) == Has{"limit"});
}

TEST_CASE("the effective config is what start-up leaves, and explain says why") {
  const Config config = catalog_of({}).resolve(deepseek);
  CHECK(config.get("model.fp8").is_null());
  CHECK(config.effective().get("model.fp8").as_text() == "hybrid");
  CHECK(config.explain("model.fp8").text() == Has{"mixed_precision.fp8 = \"hybrid\""});
}

}  // namespace roux::testing
