#include "catalog/request.hpp"

#include "catalog/runner_writes.hpp"
#include "source/hydra.hpp"

#include "catalog/writes.hpp"
#include "core/json.hpp"
#include "core/limits.hpp"
#include "core/output.hpp"
#include "schema/types.hpp"
#include "source/toml.hpp"

namespace roux {
namespace {

constexpr std::uint32_t column_after(std::string_view option) { return static_cast<std::uint32_t>(option.size() + 2); }

bool starts_with_quote(std::string_view text) { return text.starts_with('"') || text.starts_with('\''); }

/// False for most paths and names, which spares them a parse that fails: that costs as much as the whole resolve.
bool may_start_toml_value(std::string_view text) {
  if (text.empty() || is_letter(text[0])) return text == "true" || text == "false" || text == "inf" || text == "nan";
  return text[0] != '/' && text[0] != '.' && text[0] != '$';
}

class RequestCompiler {
 public:
  RequestCompiler(const Plan* plan, Document& document, Diagnostics& errors)
      : schema_(*document.schema),
        plan_(plan),
        document_(document),
        arena_(document.arena),
        errors_(errors),
        writes_(document, errors),
        runner_writes_(document, errors),
        line_(static_cast<std::uint32_t>(document.links.size())) {}

  void compile(const Request& request) {
    for (const Setting& param : request.params) guarded(next("--param"), [&](Origin at) { add_param(param, at); });
    if (request.gpus) guarded(next("--gpus"), [&](Origin at) { add_gpus(*request.gpus, at); });
    for (const std::string& key : request.unset) writes_.add_name(Action::unset, key, next("--unset"));
    for (const Setting& setting : request.set) {
      if (setting.unsets) {
        writes_.add_name(Action::unset, setting.key, next("--unset"));
      } else {
        guarded(next("--set"), [&](Origin at) { add_setting(setting, at); });
      }
    }
    for (const std::string& id : request.allow) writes_.add_waiver(arena_.text(id), next("--allow"));
  }

 private:
  Origin next(std::string_view option) { return {&document_.source, ++line_, column_after(option)}; }

  template <class Add>
  void guarded(Origin origin, Add add) {
    try {
      if (!errors_.full()) add(origin);
    } catch (const Error& error) {
      errors_.add(error.diagnostics());
    }
  }

  /// Copies a caller's value into the arena, checking what no parser has checked.
  Node own(Value value, Origin origin, std::size_t depth = 0) {
    if (depth > limits::nesting)
      fail(origin, formatted("the value nests deeper than the limit of {}", limits::nesting));
    Node node{.key_origin = origin, .origin = origin, .value = or_null(value)};
    if (value.is_text()) node.value = Value::text(own_text(value.as_text(), origin));
    if (!value.is_list() && !value.is_table()) return node;
    const std::size_t count = value.is_list() ? value.as_list().size() : value.as_table().size();
    charge(count * sizeof(Value), origin);
    const auto children = arena_.array<Node>(count);
    for (std::size_t i = 0; i < count; ++i) {
      children[i] = own(value.is_list() ? value.as_list()[i] : value.as_table()[i].value, origin, depth + 1);
      if (value.is_table()) children[i].key = own_text(value.as_table()[i].key, origin);
    }
    adopt(node, value.kind(), children, arena_);
    if (value.is_table() && std::ranges::adjacent_find(children, {}, &Node::key) != children.end())
      fail(origin, "a table has a key twice");
    return node;
  }

  std::string_view own_text(std::string_view text, Origin origin) {
    charge(text.size(), origin);
    if (!is_utf8(text)) fail(origin, "this text is not UTF-8");
    return arena_.text(text);
  }

  void charge(std::size_t bytes, Origin origin) {
    bytes_ += bytes;
    if (bytes_ > limits::file_bytes)
      fail(origin, formatted("the request is larger than the limit of {} MiB", limits::file_bytes / limits::mebibyte));
  }

  /// Python's and YAML's other words for null would be taken for text, or are mistakes.
  static bool is_null(const Setting& setting, Origin origin) {
    const std::string_view text = trim(setting.text);
    if (text == "None" || text == "Null" || text == "NULL") {
      fail(origin, formatted("`{}` is ambiguous: it would be text, not Python's None", text),
           formatted(R"(write `null`; for the word itself, put quotes around it that the shell leaves: 'KEY="{}"')",
                     text));
    }
    return text == "null";
  }

  /// A switch or a number as Python and Hydra spell it and TOML does not: `False`, `.5`, `1.`.
  static Value loose_scalar(std::string_view text) {
    if (const std::string word = lower(text.substr(0, 6)); word == "true" || word == "false")
      return Value::boolean(word == "true");
    const std::size_t dot = text.find('.');
    const bool bare_dot = dot != std::string_view::npos &&
                          (dot == 0 || !is_digit(text[dot - 1]) || dot + 1 == text.size() || !is_digit(text[dot + 1]));
    const auto number = bare_dot ? parse_float(text) : std::nullopt;
    return number ? Value::real(*number) : Value();
  }

  std::optional<Node> read_hydra(std::string_view text, Origin origin) {
    const auto value = parse_hydra_value(text, origin, arena_);
    return value ? std::optional(own(*value, origin)) : std::nullopt;
  }

  /// All but a plain integer, `null` and text in quotes is text as typed.
  Node read_variable(const Setting& setting, Origin origin) {
    if (is_null(setting, origin)) return own(Value::null(), origin);
    if (const auto text = starts_with_quote(setting.text) ? read_hydra(setting.text, origin) : std::nullopt)
      return *text;
    const auto number = plain_integer(setting.text);
    return own(number ? Value::integer(*number) : Value::text(setting.text), origin);
  }

  Node read(const Setting& setting, Type type, Origin origin) {
    if (!setting.value.is_absent()) return own(setting.value, origin);
    const Node as_typed = own(Value::text(setting.text), origin);
    const std::string_view text = trim(setting.text);
    if (is_null(setting, origin)) return own(Value::null(), origin);
    if (const Value scalar = loose_scalar(text); scalar.is_set() && takes_kind(type, scalar.kind()))
      return own(scalar, origin);
    const bool takes_text = type.has(Type::text | Type::object);
    const bool may_be_toml = (!takes_text || text == setting.text) && may_start_toml_value(text);
    const auto parsed = may_be_toml ? parse_toml_value(text, origin, arena_) : std::nullopt;
    if (parsed && (!takes_text || parsed->value.is_text() || takes_kind(type, parsed->value.kind()))) return *parsed;
    const bool is_container = (text.starts_with('[') && type.has(Type::list)) ||
                              (text.starts_with('{') && type.has(Type::table | Type::object));
    if (is_container || starts_with_quote(setting.text)) {
      if (const auto node = read_hydra(text, origin)) return *node;
    }
    if (!is_container && (takes_text || text.starts_with("${"))) return as_typed;
    fail(origin,
         formatted("`{}` takes {}, and this is not a TOML value, nor one of Hydra", setting.key, describe(type)),
         type.has(Type::list) ? R"(write a list as KEY=[a,b] or 'KEY=["a", "b"]')"
                              : (type.has(Type::boolean) ? "write `true` or `false`" : ""));
  }

  static bool takes_kind(Type type, Kind kind) {
    switch (kind) {
      case Kind::boolean: return type.has(Type::boolean);
      case Kind::integer: return type.has(Type::integer | Type::real);
      case Kind::real: return type.has(Type::real);
      case Kind::list: return type.has(Type::list);
      default: return type.has(Type::table | Type::object);
    }
  }

  void add_setting(const Setting& setting, Origin origin) {
    std::string_view key = trim(own_text(setting.key, origin));
    const bool removes = key.starts_with('~');
    // Hydra wants `+` for a key that is new, and `++` for one that may be. Here the schema says which keys there are.
    key.remove_prefix(key.starts_with("++") ? 2 : removes || key.starts_with('+') ? 1 : 0);
    auto parts = writes_.parse_name(key, origin);
    if (parts.empty()) return;
    if (parts.size() > 2) drop_nesting(schema_, parts);
    if (removes) return writes_.add_values(Action::unset, parts, own(Value::null(), origin));
    const auto [target, problem] = look_up(schema_, parts);
    Node node{.key_origin = origin};
    if (target.space == Target::Space::variable && setting.value.is_absent()) {
      node = read_variable(setting, origin);
    } else if (!problem) {
      node = read(setting, type_of(schema_, target), origin);
    }
    // An object takes the place of a preset's name, and of what was there.
    if (!problem && is_section(schema_, target) && schema_.section_of(target.slot)->takes_text && is_object(node.value))
      writes_.add_values(Action::unset, parts, own(Value::null(), origin));
    runner_writes_.add(parts, node);
  }

  void add_gpus(std::int64_t count, Origin origin) {
    const std::string_view name = schema_.keys[schema_.gpu_count].name;
    const auto stated = std::find_if(document_.writes.rbegin(), document_.writes.rend(),
                                     [&](const Write& write) { return write.target.slot == schema_.gpu_count; });
    // For a YAML file, the param says what its batch size is for.
    if (stated != document_.writes.rend() && stated->value != Value::integer(count) && !plan_->recipe->is_yaml()) {
      fail(origin, formatted("--gpus {} contradicts --param {}={}", count, name, show(stated->value)),
           "give one: --gpus scales the global batch, and --param leaves it");
    }
    writes_.add_param(name, Value::integer(count), origin);
    if (count < 1) return;
    document_.writes.push_back({.action = Action::scale,
                                .target = {.slot = schema_.scaled},
                                .value = Value::integer(count),
                                .origin = origin});
  }

  void add_param(const Setting& param, Origin origin) {
    const std::string_view name = own_text(trim(param.key), origin);
    const Target target = param_target(schema_, name);
    if (plan_ == nullptr) return;
    if (target.space == Target::Space::param) return add_declared_param(name, param, origin);
    const Value value = read(param, type_of(schema_, target), origin).value;
    if (!schema_.keys[target.slot].is(Key::describes)) return writes_.add_param(name, value, origin);
    if (!plan_->recipe->is_yaml()) {
      fail(origin, formatted("`{}` only describes a layer, so setting it would change nothing else", name),
           value.is_text() ? formatted("apply the layer: --layer {}", shorten(value.as_text()))
                           : "apply a layer with --layer");
    }
    value.is_text() ? add_params_of_layer(target, value, origin) : writes_.add_param(name, value, origin);
  }

  /// A YAML file has no layers, so `gpu=NAME` stands for all that the layer of that name says about the GPU.
  void add_params_of_layer(const Target& param, Value name, Origin origin) {
    const Link link{Relation::requested, name.as_text(), origin};
    Plan layer{.roots = plan_->roots, .recipe = &follow_link(*plan_->roots, document_, link)};
    make_plan(layer, {});
    errors_.add(layer.errors);
    bool describes = false;
    for (const Step& step : layer.steps) {
      for (const Write& write : step.document->writes) {
        if (write.target.slot < schema_.config_end || write.target.slot == no_slot || step.document->when) continue;
        describes = describes || write.target.slot == param.slot;
        // In front, so that the request's other params win.
        document_.writes.insert(document_.writes.begin() + implied_++, write);
      }
    }
    if (!describes) fail(origin, formatted("the layer `{}` does not set `{}`", link.name, param.name));
  }

  void add_declared_param(std::string_view name, const Setting& param, Origin origin) {
    Nearest nearest(name);
    Value declared;
    for (const Step& step : plan_->steps) {
      for (const Write& write : step.document->writes) {
        if (write.target.space != Target::Space::param) continue;
        if (write.target.name == name) declared = write.value;
        if (declared.is_absent()) nearest.consider(write.target.name);
      }
    }
    if (declared.is_absent()) {
      for (Slot slot = schema_.config_end; slot < schema_.params_end; ++slot) nearest.consider(schema_.keys[slot].name);
      fail(origin, formatted("neither the schema nor this recipe's files declare a param `{}`", shorten(name)),
           nearest.hint());
    }
    const Value value = read(param, declared.is_text() ? Type{Type::text} : any_type, origin).value;
    if (value.kind() != declared.kind() && !(value.is_number() && declared.kind() == Kind::real)) {
      fail(origin, formatted("`{}` takes {}, not {}", name, describe(declared.kind()), describe(value.kind())));
    }
    writes_.add_param(name, value, origin);
  }

  const Schema& schema_;
  const Plan* plan_;
  Document& document_;
  Arena& arena_;
  Diagnostics& errors_;
  WriteCompiler writes_;
  RunnerWrites runner_writes_;
  std::uint32_t line_;
  std::size_t bytes_ = 0;
  std::ptrdiff_t implied_ = 0;
};

void add_line(std::string& text, std::string_view option, std::string_view argument) {
  text.append(option).append(" ").append(printable(shorten(argument, 400))).append("\n");
}

void add_line(std::string& text, std::string_view option, const Setting& setting) {
  // A caller's list or table has not been checked for depth yet.
  const std::string value = setting.value.kind() > Kind::text ? "…" : setting.value.json();
  add_line(text, option, setting.key + "=" + (setting.value.is_absent() ? setting.text : value));
}

}  // namespace

std::shared_ptr<Document> start_request(const Request& request, const Schema& schema) {
  auto document = std::make_shared<Document>();
  document->format = Document::Format::request;
  std::string text;
  for (const std::string& layer : request.layers) {
    add_line(text, "--layer", layer);
    const Origin origin{&document->source, static_cast<std::uint32_t>(document->links.size() + 1),
                        column_after("--layer")};
    document->links.push_back({Relation::requested, document->arena.text(layer), origin});
  }
  for (const Setting& param : request.params) add_line(text, "--param", param);
  if (request.gpus) add_line(text, "--gpus", std::to_string(*request.gpus));
  for (const std::string& key : request.unset) add_line(text, "--unset", key);
  for (const Setting& setting : request.set) {
    if (setting.unsets) {
      add_line(text, "--unset", setting.key);
    } else if (setting.key.starts_with('~')) {
      add_line(text, "--set", setting.key);
    } else {
      add_line(text, "--set", setting);
    }
  }
  for (const std::string& id : request.allow) add_line(text, "--allow", id);
  if (!request.bridge.empty()) add_line(text, "--bridge", request.bridge);
  set_source(*document, schema, std::string(request_path), std::move(text));
  return document;
}

void compile_request(const Request& request, const Plan* plan, Document& document, Diagnostics& errors) {
  RequestCompiler(plan, document, errors).compile(request);
}

std::vector<std::string> request_options(const Document& request) {
  std::vector<std::string> options;
  for (const std::string_view line : split(request.source.text, "\n")) {
    const Source one{.text = std::string(line), .secrets = request.source.secrets};
    if (!line.empty()) options.push_back(excerpt({&one, 1, 1}).text);
  }
  return options;
}

std::string as_argument(const Schema& schema, const Target& target, Value value) {
  const std::string name = name_of(schema, target);
  if (target.space == Target::Space::variable && value.is_text() && starts_with_quote(value.as_text()))
    return formatted("--set={}={}", name, hydra_quoted(value.as_text()));
  const bool bare =
      value.is_text() && lower(value.as_text()) != "null" && value.as_text() != "None" &&
      (target.space == Target::Space::variable || is_identifier(value.as_text()) || is_dotted_name(value.as_text()));
  return formatted("--{}={}={}",
                   target.slot < schema.config_end || target.space == Target::Space::variable ? "set" : "param", name,
                   bare ? std::string(value.as_text()) : value.json());
}

}  // namespace roux
