#include "roux/diff.hpp"

#include "diff/render.hpp"
#include "support.hpp"

namespace roux::testing {
namespace {

Diff between(const std::vector<Setting>& before, const std::vector<Setting>& after, const DiffOptions& options = {}) {
  return {catalog_of({}), {std::string(stock), {.set = before}}, {std::string(stock), {.set = after}}, options};
}

std::string overrides(const std::vector<Setting>& before, const std::vector<Setting>& after) {
  std::string text;
  const std::string error = error_of([&] { text = join(between(before, after).overrides(), " "); });
  return text + error;
}

}  // namespace

TEST_CASE("a change names the input that moved its formula") {
  const Diff diff = between({}, {{"net.split", "64"}});
  REQUIRE(diff.changes().size() == 2);
  REQUIRE(diff.changes()[0].causes.size() == 1);
  CHECK(diff.changes()[0].causes[0].key == "net.split");
  CHECK(diff.render().find("The job") < diff.render().find("env_vars"));
}

TEST_CASE("values compare by meaning, unless the diff is exact") {
  const std::vector<Setting> respelt = {{"run.clip", "1"}, {"net.plan", "E,(tttt|)*15,tmL"}};
  CHECK_FALSE(between({}, respelt).differs());
  CHECK(between({}, respelt, {.exact = true}).changes().size() == 2);
}

TEST_CASE("lists show their items, and objects the field that differs") {
  CHECK(summarize(between({{"net.parts", "['a', 'b']"}}, {{"net.parts", "['b', 'c']"}}).changes()[0]) ==
        R"(adds ["c"], removes ["a"])");
  CHECK(between({{"hook", "{_target_ = 'a.B', x = {y = 1}}"}}, {{"hook", "{_target_ = 'a.B', x = {y = 2}}"}})
            .changes()[0]
            .key == "hook.x.y");
}

TEST_CASE("overrides follow Hydra's grammar, or are refused") {
  CHECK(overrides({}, {{"env_vars.A", "a:1,b"}, {"log.title", "'true'"}}) == R"(log.title="true" +env_vars.A="a:1,b")");
  CHECK(overrides({}, {{"net.dtype", "toy.half"}}) == "net.dtype={_call_:false,_target_:toy.half}");
  CHECK(overrides({}, {{"wire", "null"}}) == "wire=null");
  CHECK(overrides({}, {{"env_vars.HF_TOKEN", "x"}}) == Has{"forward it by name"});
  CHECK(overrides({}, {{"env_vars.A", "${B}"}}) == Has{"OmegaConf"});
  CHECK(overrides({}, {{"net.builder", "a.b"}}) == Has{"keeps the Python object"});
}

TEST_CASE("users' text stays text in Markdown") {
  CHECK(markdown_code("a`b\n") == "`` a`b\\n ``");
  CHECK(between({}, {{"env_vars.A", "x|<b>"}}).render(DiffFormat::markdown) == Has{R"(`"x\|<b>"`)"});
}

}  // namespace roux::testing
