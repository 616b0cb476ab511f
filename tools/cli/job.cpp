#include "command.hpp"

namespace roux::cli {

const Command job_command = {"job", "", [] { return std::vector<Option>(); }, "",
                             [](const Arguments&) -> Status { throw Error("not built"); }};

}
