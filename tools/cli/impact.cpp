#include "command.hpp"

namespace roux::cli {

const Command impact_command = {"impact", "", [] { return std::vector<Option>(); }, "",
                                [](const Arguments&) -> Status { throw Error("not built"); }};

}
