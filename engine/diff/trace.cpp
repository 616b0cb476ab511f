#include "diff/trace.hpp"

#include <algorithm>
#include <map>

namespace roux {
namespace {

/// The writes to one key on one side, by the field that each is for. A table may have thousands.
class Writes {
 public:
  Writes(const Side& side, const Target& target) {
    const Slot slot = side.view.resolved->slot_of(target);
    if (slot == no_slot) return;
    for (const Entry* entry : side.view.resolved->history(slot)) by_path_.emplace(entry->write->target.path, entry);
  }

  /// Those to the field, to what holds it and to its parts; the last applied first.
  std::vector<const Entry*> touching(Path path) const {
    std::vector<const Entry*> found;
    for (std::size_t size = 0; size <= path.size(); ++size) {
      for (auto at = by_path_.lower_bound(path.first(size)); at != by_path_.end() && overlap(at->first, path); ++at) {
        if (size < path.size() && at->first.size() != size) break;
        found.push_back(at->second);
      }
    }
    std::ranges::sort(found, std::greater());
    return found;
  }

 private:
  struct Less {
    bool operator()(Path one, Path other) const { return std::ranges::lexicographical_compare(one, other); }
  };
  std::multimap<Path, const Entry*, Less> by_path_;
};

/// The target is in the schema of `side`.
void add_cause(const Sides& sides, const Side& side, const Target& target, Change& change) {
  const Both input = sides.on_both_sides(target, side);
  if (!sides.differs_and_is_known(input)) return;
  std::string key = sides.name_of(input);
  if (change.key == key || change.key.starts_with(key + '.') ||
      std::ranges::find(change.causes, key, &Change::Cause::key) != change.causes.end())
    return;
  change.causes.push_back({std::move(key), sides.before.view.shown(input.before), sides.after.view.shown(input.after)});
}

void add_causes(const Sides& sides, const Side& side, Formula formula, Change& change) {
  if (!formula || change.before == masked || change.after == masked) return;
  for_each_name(*formula.root, [&](const Expr& name) { add_cause(sides, side, target_of(name), change); });
}

/// Adds the inputs that moved the value on this side, and gives the place where it was written.
Position trace_side(const Sides& sides, const Side& side, Slot slot, const std::vector<const Entry*>& writes,
                    Change& change) {
  const Resolved& resolved = *side.view.resolved;
  const StartupChange* overwrite = side.effective == nullptr ? nullptr : side.effective->overwrite_of(slot);
  if (overwrite != nullptr && !overwrite->step->report_only) {
    change.by_startup = true;
    const Slot governor = overwrite->assignment->governor;
    if (governor != no_slot) add_cause(sides, side, {.slot = governor}, change);
    return {};
  }
  for (const Entry* entry : writes) {
    if (const Document* file = resolved.file_of(*entry)) add_causes(sides, side, file->when, change);
    if (!resolved.took_effect(*entry)) continue;
    add_causes(sides, side, entry->write->formula, change);
    if (entry->write->action == Action::scale) add_cause(sides, side, {.slot = resolved.schema.gpu_count}, change);
    return entry->write->origin.position();
  }
  return {};
}

}  // namespace

void trace_changes(const Sides& sides, const Both& key, std::span<Change> changes, std::span<const OwnedPath> paths) {
  const Writes before(sides.before, key.before);
  const Writes after(sides.after, key.after);
  const Key* declared = sides.key_of(key);
  for (std::size_t i = 0; i < changes.size(); ++i) {
    Change& change = changes[i];
    change.headline = declared != nullptr && declared->is(Key::headline);
    change.before_position = trace_side(sides, sides.before, key.before.slot, before.touching(paths[i]), change);
    change.after_position = trace_side(sides, sides.after, key.after.slot, after.touching(paths[i]), change);
  }
}

}  // namespace roux
