#include <memory>

#include "c/handles.hpp"

namespace roux::c {
namespace {

roux_status hand_over(roux_status status, const Error& failure, roux_error** error) {
  if (error != nullptr) *error = new roux_error{status, failure.what(), to_json(failure.diagnostics())};
  return status;
}

}  // namespace

roux_status report_exception(roux_error** error) noexcept {
  try {
    try {
      throw;
    } catch (const Error& failure) {
      return hand_over(failure.breaks_rules() ? ROUX_BROKEN_RULE : ROUX_BAD_INPUT, failure, error);
    } catch (const std::exception& failure) {
      return hand_over(ROUX_SYSTEM_ERROR, Error(failure.what()), error);
    }
  } catch (...) {
    return ROUX_SYSTEM_ERROR;
  }
}

char* copy_text(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) throw Error("the text holds a NUL character; read it as JSON");
  char* copy = new char[text.size() + 1];
  copy[text.copy(copy, text.size())] = '\0';
  return copy;
}

}  // namespace roux::c

// The version is a literal, so it ends with a NUL.
const char* roux_version(void) { return roux::version().data(); }
void roux_text_free(char* text) { std::default_delete<char[]>()(text); }

roux_status roux_error_status(const roux_error* error) { return error == nullptr ? ROUX_OK : error->status; }
const char* roux_error_text(const roux_error* error) { return error == nullptr ? nullptr : error->text.c_str(); }
const char* roux_error_json(const roux_error* error) { return error == nullptr ? nullptr : error->json.c_str(); }
void roux_error_free(roux_error* error) { delete error; }
