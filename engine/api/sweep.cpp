#include "search/sweep.hpp"

namespace roux {

Sweep::Sweep(const Catalog& catalog, std::string_view recipe, const Request& request, const SweepOptions& options)
    : state_(std::make_shared<State>(*catalog.snapshot(), recipe, request, options)) {}

const std::vector<SweepPoint>& Sweep::points() const { return state_->points; }
const std::vector<Diagnostic>& Sweep::shared_folders() const { return state_->shared_folders; }

}  // namespace roux
