// Configs.
#include "c/handles.hpp"
#include "roux/diff.hpp"

using roux::c::copy_report;
using roux::c::copy_text;
using roux::c::guarded;
using roux::c::needed;
using roux::c::produce;

namespace {

static_assert(static_cast<int>(roux::Kind::table) == ROUX_TABLE && static_cast<int>(roux::Kind::text) == ROUX_TEXT);

roux::Value value_of(const roux_config* config, const char* key) { return needed(config)->config.get(needed(key)); }

}  // namespace

void roux_config_free(roux_config* config) { delete config; }

roux_status roux_config_kind(const roux_config* config, const char* key, roux_kind* kind, roux_error** error) {
  return produce(kind, error, [&] { return static_cast<roux_kind>(value_of(config, key).kind()); });
}

roux_status roux_config_bool(const roux_config* config, const char* key, bool* value, roux_error** error) {
  return produce(value, error, [&] { return value_of(config, key).as_bool(); });
}

roux_status roux_config_int(const roux_config* config, const char* key, int64_t* value, roux_error** error) {
  return produce(value, error, [&] { return value_of(config, key).as_int(); });
}

roux_status roux_config_float(const roux_config* config, const char* key, double* value, roux_error** error) {
  return produce(value, error, [&] { return value_of(config, key).as_float(); });
}

roux_status roux_config_text(const roux_config* config, const char* key, char** value, roux_error** error) {
  return produce(value, error, [&] { return copy_text(value_of(config, key).as_text()); });
}

roux_status roux_config_json(const roux_config* config, const char* key, char** value, roux_error** error) {
  return produce(value, error, [&] { return copy_text(value_of(config, key).json()); });
}

roux_status roux_config_emit(const roux_config* config, const char* format, char** text, roux_error** error) {
  return produce(text, error,
                 [&] { return copy_text(needed(config)->config.emit(roux::format_named(needed(format)))); });
}

roux_status roux_config_emit_warnings(const roux_config* config, const char* format, char** warnings,
                                      roux_error** error) {
  return produce(warnings, error, [&] {
    return copy_text(roux::render(needed(config)->config.emit_warnings(roux::format_named(needed(format)))));
  });
}

roux_status roux_config_check(const roux_config* config, bool strict, char** warnings, roux_error** error) {
  if (warnings != nullptr) *warnings = nullptr;
  return guarded(error, [&] {
    const roux::Report report = needed(config)->config.check();
    if (!report.ok(strict)) throw roux::Error(report.diagnostics);
    if (warnings != nullptr) *warnings = copy_text(roux::render(report.diagnostics));
  });
}

roux_status roux_config_launchable(const roux_config* config, roux_error** error) {
  return guarded(error, [&] { roux::check_launchable(needed(config)->config); });
}

roux_status roux_config_explain(const roux_config* config, const char* key, const char* format, char** text,
                                roux_error** error) {
  return produce(text, error, [&] {
    const roux::Config& resolved = needed(config)->config;
    return key == nullptr ? copy_report(resolved.lineage(), format) : copy_report(resolved.explain(key), format);
  });
}

roux_status roux_config_diff(const roux_config* before, const roux_config* after, const char* format, char** text,
                             bool* differs, roux_error** error) {
  if (differs != nullptr) *differs = false;
  return produce(text, error, [&] {
    const roux::Diff diff(needed(before)->config, needed(after)->config);
    char* rendered = copy_text(diff.render(roux::diff_format_named(needed(format))));
    if (differs != nullptr) *differs = diff.differs();
    return rendered;
  });
}
