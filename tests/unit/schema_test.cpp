#include "core/text.hpp"
#include "schema/types.hpp"
#include "support.hpp"

namespace roux::testing {
namespace {

Lookup find(std::string_view name) {
  static Arena arena;
  return look_up(schema, arena.copy(split(name, ".")));
}

std::string problem(std::string_view name, Value value) {
  const Problem found = misfit(schema, find(name).target, value).value_or(Problem());
  return found.message + found.help;
}

}  // namespace

TEST_CASE("every key is found by its name") {
  for (Slot slot = 0; slot < schema.config_end; ++slot) REQUIRE(find(schema.keys[slot].name).target.slot == slot);
}

TEST_CASE("an unknown key gets the nearest one, in any section") {
  const auto help = [](std::string_view name) { return find(name).problem.value_or(Problem()).help; };
  CHECK(help("train.global_batchsize") == Has{"`train.global_batch_size`"});
  CHECK(help("model.global_batch_size") == Has{"`train.global_batch_size`"});
  CHECK(help("modle.num_layers") == Has{"`model.num_layers`"});
  CHECK(help("model.transformer.num_layers") == Has{"`model.num_layers`"});
}

TEST_CASE("values are checked against types and choices") {
  CHECK(problem("optimizer.clip_grad", Value::integer(1)).empty());
  CHECK(problem("train.micro_batch_size", Value::real(1)) == Has{"not a float"});
  CHECK(problem("train.micro_batch_size", Value::boolean(true)) == Has{"not a boolean"});
  CHECK(problem("model.cuda_graph_impl", Value::text("locl")) == Has{"did you mean `local`?"});
  CHECK(problem("model.attention_backend", Value::text("AttnBackend.flsh")) == Has{"`AttnBackend.flash`"});
  CHECK(problem("env_vars.X", Value::text(std::string_view("a\0b", 3))) == Has{"NUL"});
}

TEST_CASE("objects are spelt as Bridge spells them, and read back") {
  Arena arena;
  const Type type = schema.keys[find("model.attention_backend").target.slot].type;
  const auto spelt = [&](std::string_view text) { return to_bridge_spelling(schema, type, Value::text(text), arena); };
  CHECK(spelt("auto").json() == R"("auto")");
  CHECK(spelt("a.b").json() == R"({"_call_": false, "_target_": "a.b"})");
  CHECK(spelt("AttnBackend.auto").json() == Has{R"({"_args_": [5], "_call_": true, "_name_": "auto")"});
  for (const char* text : {"auto", "a.b", "AttnBackend.auto"})
    CHECK(from_bridge_spelling(schema, type, spelt(text), arena) == Value::text(text));
}

TEST_CASE("a secret is told by its name and value together") {
  const auto is_secret = [](const char* name, const char* value) {
    return schema.secrets.holds_secret(name, Value::text(value));
  };
  for (const char* name :
       {"HF_TOKEN", "token", "SECRET", "MY_API_KEY_2", "DB_PASSWORD", "WANDB_KEY", "PGPASSWORD", "NGC_APIKEY",
        "GITHUB_PAT", "AWS_ACCESS_KEY_ID", "X-Api-Key", "hfToken", "Authorization", "SMTP_PASS"}) {
    CAPTURE(name);
    CHECK(is_secret(name, "hunter2"));
    for (const char* value : {"", "1", "0.5", "true", "False"}) CHECK_FALSE(is_secret(name, value));
  }
  for (const char* name : {"NUM_OF_TOKENS_PER_CHUNK", "TOKENIZERS_PARALLELISM", "HF_TOKEN_PATH", "pad_token",
                           "config_key", "PWD", "PATH", "KEYBOARD", "COMPAT", "MONKEY"}) {
    CAPTURE(name);
    CHECK_FALSE(is_secret(name, "hunter2"));
  }
  CHECK(is_secret("PGPASSWORD", "123456"));
  CHECK_FALSE(is_secret("MAX_TOKEN", "123456"));
  CHECK_FALSE(is_secret("SSH_KEY", "/home/me/.ssh/id_ed25519"));
  CHECK(is_secret("AWS_SECRET_ACCESS_KEY", "/JalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"));
  CHECK(schema.secrets.precedes_secret("comet_api_ky"));
  CHECK_FALSE(schema.secrets.precedes_secret("calculate_per_token_loss"));
}

TEST_CASE("some values are secrets under any name") {
  for (const char* text :
       {"https://me:pw@host/a", "https://me:p/w@d@host", "redis://:pw@host", "me:pw@proxy:3128",
        "https://abcdefghijklmnopqrstuvwxyz@host", "https://host/?a=1&access_token=abc", "-v --api-key=abc",
        "host=db password=abc", "hf_abcdefghijklmnopqrstuvwxyz", "-----BEGIN RSA PRIVATE KEY-----\nabc"}) {
    CAPTURE(text);
    CHECK(schema.secrets.holds_secret("", Value::text(text)));
  }
  for (const char* text :
       {"https://host:8080/a@b", "ssh://git@host/a", "git@host:a/b.git", "me@example.org", "hf://a/b@main",
        "image:1@sha256:abc", "hf_validation_proportion", "--max-token=4096", "a=b,key_file=/x"}) {
    CAPTURE(text);
    CHECK_FALSE(schema.secrets.holds_secret("", Value::text(text)));
  }
}

}  // namespace roux::testing
