#include "roux/diff.hpp"

#include "diff/render.hpp"
#include "support.hpp"

namespace roux::testing {
namespace {

Diff between(const std::vector<Setting>& before, const std::vector<Setting>& after, const DiffOptions& options = {}) {
  return {catalog_of({}), {std::string(deepseek), {.set = before}}, {std::string(deepseek), {.set = after}}, options};
}

std::string overrides(const std::vector<Setting>& before, const std::vector<Setting>& after) {
  std::string text;
  const std::string error = error_of([&] { text = join(between(before, after).overrides(), " "); });
  return text + error;
}

}  // namespace

TEST_CASE("a change names the input that moved its formula") {
  const Diff diff = between({}, {{"model.expert_model_parallel_size", "64"}});
  REQUIRE(diff.changes().size() == 2);
  REQUIRE(diff.changes()[0].causes.size() == 1);
  CHECK(diff.changes()[0].causes[0].key == "model.expert_model_parallel_size");
  CHECK(diff.render().find("The job") < diff.render().find("env_vars"));
}

TEST_CASE("values compare by meaning, unless the diff is exact") {
  const std::vector<Setting> respelt = {{"optimizer.clip_grad", "1"},
                                        {"model.pipeline_model_parallel_layout", "E,(tttt|)*15,tmL"}};
  CHECK_FALSE(between({}, respelt).differs());
  CHECK(between({}, respelt, {.exact = true}).changes().size() == 2);
}

TEST_CASE("lists show their items, and objects the field that differs") {
  CHECK(summarize(between({{"model.recompute_modules", "['a', 'b']"}}, {{"model.recompute_modules", "['b', 'c']"}})
                      .changes()[0]) == R"(adds ["c"], removes ["a"])");
  CHECK(between({{"ft", "{_target_ = 'a.B', x = {y = 1}}"}}, {{"ft", "{_target_ = 'a.B', x = {y = 2}}"}})
            .changes()[0]
            .key == "ft.x.y");
}

TEST_CASE("overrides follow Hydra's grammar, or are refused") {
  CHECK(overrides({}, {{"env_vars.A", "a:1,b"}, {"logger.wandb_project", "'true'"}}) ==
        R"(logger.wandb_project="true" +env_vars.A="a:1,b")");
  CHECK(overrides({}, {{"model.autocast_dtype", "torch.float16"}}) ==
        "model.autocast_dtype={_call_:false,_target_:torch.float16}");
  CHECK(overrides({}, {{"comm_overlap", "null"}}) == "comm_overlap=null");
  CHECK(overrides({}, {{"env_vars.HF_TOKEN", "x"}}) == Has{"forward it by name"});
  CHECK(overrides({}, {{"env_vars.A", "${B}"}}) == Has{"OmegaConf"});
  CHECK(overrides({}, {{"model.transformer_layer_spec", "a.b"}}) == Has{"keeps the Python object"});
}

TEST_CASE("users' text stays text in Markdown") {
  CHECK(markdown_code("a`b\n") == "`` a`b\\n ``");
  CHECK(between({}, {{"env_vars.A", "x|<b>"}}).render(DiffFormat::markdown) == Has{R"(`"x\|<b>"`)"});
}

}  // namespace roux::testing
