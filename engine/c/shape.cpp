// Job shapes.
#include "c/handles.hpp"

using roux::c::needed;
using roux::c::produce;

namespace {

int64_t number_of(const roux_shape* shape, int64_t roux::JobShape::*member) {
  return shape == nullptr ? 0 : shape->shape.*member;
}

}  // namespace

roux_status roux_config_shape(const roux_config* config, roux_shape** shape, roux_error** error) {
  return produce(shape, error, [&] { return new roux_shape{roux::job_shape(needed(config)->config)}; });
}

void roux_shape_free(roux_shape* shape) { delete shape; }

int64_t roux_shape_gpus(const roux_shape* shape) { return number_of(shape, &roux::JobShape::gpus); }
int64_t roux_shape_nodes(const roux_shape* shape) { return number_of(shape, &roux::JobShape::nodes); }
int64_t roux_shape_gpus_per_node(const roux_shape* shape) { return number_of(shape, &roux::JobShape::gpus_per_node); }
int64_t roux_shape_segment(const roux_shape* shape) { return number_of(shape, &roux::JobShape::segment); }
int64_t roux_shape_data_parallel_size(const roux_shape* shape) {
  return number_of(shape, &roux::JobShape::data_parallel_size);
}
int64_t roux_shape_micro_batches(const roux_shape* shape) { return number_of(shape, &roux::JobShape::micro_batches); }
int64_t roux_shape_tokens_per_step(const roux_shape* shape) {
  return number_of(shape, &roux::JobShape::tokens_per_step);
}

size_t roux_shape_env_count(const roux_shape* shape) { return shape == nullptr ? 0 : shape->shape.environment.size(); }

const char* roux_shape_env_name(const roux_shape* shape, size_t index) {
  return index < roux_shape_env_count(shape) ? shape->shape.environment[index].first.c_str() : nullptr;
}

const char* roux_shape_env_value(const roux_shape* shape, size_t index) {
  return index < roux_shape_env_count(shape) ? shape->shape.environment[index].second.c_str() : nullptr;
}
