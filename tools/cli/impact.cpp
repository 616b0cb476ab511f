#include "roux/impact.hpp"

#include "command.hpp"
#include "io.hpp"

namespace roux::cli {
namespace {

Catalog earlier_state(const Catalog& now, const Arguments& arguments) {
  if (arguments.has("--before")) return now.with_first_root(arguments.one("--before"));
  return now.at_revision(arguments.one("--since"));
}

Status run(const Arguments& arguments) {
  if (arguments.has("--since") == arguments.has("--before")) throw Error("give one of --since REV and --before DIR");
  const Catalog& now = open_catalog(arguments);
  const Impact impact(earlier_state(now, arguments), now);
  print(impact.render(diff_format_named(arguments.one("--format"))));
  return impact.differs() ? refused : done;
}

std::vector<Option> options() {
  return {
      {"--since", "REV", "Compare the first root with what git has of it at this revision"},
      {"--before", "DIR", "Compare the first root with this earlier copy of it", Option::Takes::one,
       Option::Offer::folders},
      format_option({"text", "json", "markdown"}),
  };
}

}  // namespace

const Command impact_command = {"impact", "Show every recipe that an edit changes", options,
                                R"(  roux impact --since HEAD
  roux impact --root recipes --since origin/main --format markdown)",
                                run};

}  // namespace roux::cli
