#include "command.hpp"
#include "io.hpp"
#include "roux/reference.hpp"

namespace roux::cli {
namespace {

Status run(const Arguments& arguments) {
  const std::string format = arguments.one("--format");
  const Catalog opened = open_catalog(arguments).for_bridge(arguments.one("--bridge"));
  const Catalog* catalog = &opened;
  if (format == "text") {
    print(arguments.has("KEY") ? reference::entry(arguments.one("KEY"), catalog) : reference::overview(catalog));
    return done;
  }
  if (arguments.has("KEY")) throw Error("--format " + format + " describes the whole schema, so it takes no key");
  if (format == "classes") {
    print(reference::classes());
  } else {
    print(format == "markdown" ? reference::markdown(catalog) : reference::json_schema(catalog));
  }
  return done;
}

std::vector<Option> options() {
  return {
      {"KEY", "", "A key, section or param, or the id of a rule or start-up step", Option::Takes::one,
       Option::Offer::keys},
      format_option({"text", "json-schema", "markdown", "classes"}),
      {"--bridge", "VERSION", "Describe the schema for this release of Bridge"},
  };
}

}  // namespace

const Command schema_command = {"schema", "Show a key's type, default, doc and rules", options,
                                R"(  roux schema train.global_batch_size
  roux schema optimizer
  roux schema --format json-schema > recipe.schema.json)",
                                run};

}  // namespace roux::cli
