#pragma once

#include "schema/schema.hpp"

namespace roux {

/// What the loader makes of schema/, worked out by the build. Only opening a catalogue and the reference ask for it;
/// all else is handed its schema.
const Schema& compiled_schema();

}  // namespace roux
