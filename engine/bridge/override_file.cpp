// An override file of Bridge's runner, compiled into a layer.

#include "bridge/other_version.hpp"
#include "bridge/yaml.hpp"
#include "catalog/runner_writes.hpp"
#include "source/files.hpp"
#include "source/yaml.hpp"

namespace roux {
namespace {

/// The name that a key of another version has now; the same parts if there is none.
RunnerWrites::Parts renamed(const Schema& schema, RunnerWrites::Parts parts) {
  const Section* section = parts.size() == 2 ? schema.section_of(schema.find_top(parts[0])) : nullptr;
  if (section == nullptr) return parts;
  for (Slot slot = section->first(); slot < section->end; ++slot) {
    if (is_one_of(parts[1], schema.details[slot].former_names)) return {parts[0], schema.keys[slot].leaf()};
  }
  return parts;
}

void compile_top(const Node& top, Document& document, Diagnostics& errors) {
  const Schema& schema = *document.schema;
  const auto is_known = [&](const Node& node) { return schema.find_top(node.key) != no_slot; };
  if (!top.value.is_null() &&
      (!top.value.is_table() || (top.child_count > 0 && std::ranges::none_of(top.children(), is_known))))
    fail(top.origin, "this is not an override file: it has no section of the config", "`roux schema` lists them");
  OtherVersion foreign(document);
  RunnerWrites writes(document, errors);
  writes.on_unknown = [&](const RunnerWrites::Parts& parts, const Node& node) {
    const auto now = renamed(schema, parts);
    now == parts ? foreign.leave_out(parts, node) : writes.add(now, node);
  };
  for (const Node& node : top.children()) {
    const Section* section = schema.section_of(schema.find_top(node.key));
    // What is left of a section whose keys are all comments.
    const bool is_empty = node.value.is_null() && section != nullptr && !section->optional;
    if (node.key != target_key && !is_empty) writes.add({node.key}, node);
  }
  WriteCompiler(document, errors).finish_file();
  foreign.warn();
}

}  // namespace

void compile_override_file(Document& document) {
  document.format = Document::Format::overrides;
  document.kind = FileKind::layer;
  Diagnostics errors;
  try {
    prepare_text(document.source);
    compile_top(parse_omegaconf_yaml(document.source, document.arena, document.schema->integer_keys), document, errors);
  } catch (const Error& error) {
    errors.add(error.diagnostics());
    document.usable = false;
  }
  errors.sort_by_position();
  document.errors = errors.list();
}

bool is_whole_config(const Schema& schema, const std::string& path) {
  Source source{path, read_file(path), &schema.secrets};
  prepare_text(source);
  Arena arena;
  return is_object(parse_yaml(source, arena, schema.integer_keys).value);
}

}  // namespace roux
