#include "catalog/shortcuts.hpp"

#include <algorithm>
#include <set>

namespace roux {

namespace {

/// Files of a chain from one shortcut to the next.
constexpr std::size_t stride = 32;
constexpr std::size_t most_steps = 1024;

/// Goes backwards through a plan, and tells the steps of which nothing is left for any later write to read.
class Sieve {
 public:
  /// A step that first creates a section has an effect beyond its keys.
  explicit Sieve(const Plan& plan) : schema_(plan.schema()) {
    std::set<Slot> existing;
    for (std::size_t step = 0; step < plan.steps.size(); ++step) {
      for (const Write& write : plan.steps[step].document->writes) {
        const Section* section = schema_.section_of(write.target.slot);
        if (section == nullptr || !section->optional) continue;
        if (write.target.slot == section->slot) {
          existing.erase(section->slot);
        } else if (write.creates() && !existing.contains(section->slot)) {
          creators_.emplace(step, section->slot);
          if (!plan.steps[step].is_conditional()) existing.insert(section->slot);
        }
      }
    }
  }

  bool keeps(const Step& step, std::size_t index) {
    const Document& file = *step.document;
    const bool replaced = std::ranges::all_of(file.writes, [&](const Write& write) {
      return is_reset(write) || (!creators_.contains({index, section_slot_of(schema_, write.target)}) &&
                                 replaced_.contains(identity_of(schema_, write.target)));
    });
    const bool read_later =
        std::ranges::all_of(file.params_read, [&](const Mention& param) { return read_.contains(param.name); });
    if (replaced && read_later && file.allowed.empty()) return false;
    for (const Mention& param : file.params_read) read_.insert(param.name);
    std::for_each(file.writes.rbegin(), file.writes.rend(), [&](const Write& write) { note(write, step); });
    return true;
  }

 private:
  bool is_reset(const Write& write) const {
    const Slot section = section_slot_of(schema_, write.target);
    return section != no_slot && replaced_.contains({section, {}});
  }

  void note(const Write& write, const Step& step) {
    const Section* section = schema_.section_of(write.target.slot);
    // In a section that may be null, a write that creates nothing may do nothing.
    const bool sure = !step.is_conditional() && (write.creates() || section == nullptr || !section->optional ||
                                                 is_section(schema_, write.target));
    if (sure && write.replaces()) {
      replaced_.insert(identity_of(schema_, write.target));
    } else if (step.is_conditional() && is_section(schema_, write.target)) {
      // Its `when` reads all of the section as it was before.
      replaced_.clear();
    } else if (step.is_conditional() || !is_reset(write)) {
      replaced_.erase(identity_of(schema_, write.target));
      replaced_.erase({section_slot_of(schema_, write.target), {}});
    }
  }

  const Schema& schema_;
  std::set<std::pair<std::size_t, Slot>> creators_;  ///< A step, and a section that it creates.
  std::set<std::pair<Slot, std::string_view>> replaced_;
  std::set<std::string_view> read_;
};

void drop_replaced_steps(Plan& plan) {
  const std::size_t count = plan.steps.size();
  Sieve sieve(plan);
  std::vector<bool> kept(count);
  for (std::size_t at = count; at-- > 0;) {
    const Step& step = plan.steps[at];
    kept[at] = sieve.keeps(step, at) || step.link == nullptr || step.link->relation == Relation::alias;
  }
  // A step whose parent goes passes to the nearest ancestor that stays. The recipe's own step always does.
  std::vector<std::uint32_t> place(count + 1);
  for (std::size_t at = 0; at < count; ++at) place[at + 1] = place[at] + (kept[at] ? 1 : 0);
  std::vector<Step> steps;
  plan.write_count = 0;
  for (std::size_t at = 0; at < count; ++at) {
    if (!kept[at]) continue;
    Step& step = steps.emplace_back(plan.steps[at]);
    while (step.parent != Step::none && !kept[step.parent]) step.parent = plan.steps[step.parent].parent;
    if (step.parent != Step::none) step.parent = place[step.parent];
    step.begin = place[step.begin];
    step.end = place[step.end];
    plan.write_count += step.document->writes.size() + step.document->params_read.size();
  }
  plan.steps = std::move(steps);
}

const Document* parent_of(const Roots& roots, const Document& file) {
  return file.links.empty() || !file.links[0].is_parent() ? nullptr : try_link(roots, file, file.links[0]);
}

}  // namespace

std::unique_ptr<const Plan> Shortcuts::make(const Document& file, const Plan* earlier) const {
  const auto plan = std::make_shared<Plan>(Plan{.roots = roots_, .recipe = &file});
  try {
    make_plan(*plan, {}, earlier);
  } catch (const Error& error) {
    return std::make_unique<Plan>(Plan{.roots = roots_, .recipe = &file, .errors = error.diagnostics()});
  }
  if (has_layer_with_base(*plan)) return nullptr;
  Diagnostics errors;
  errors.add(plan->errors);
  check_(plan, errors);
  plan->errors = errors.list();
  drop_replaced_steps(*plan);
  return plan->steps.size() > most_steps ? nullptr : std::make_unique<Plan>(*plan);
}

const Plan* Shortcuts::find(const Document& recipe) {
  const std::lock_guard lock(mutex_);
  std::vector<const Document*> chain;
  const Document* file = parent_of(*roots_, recipe);
  for (; file != nullptr && !plans_.contains(file); file = parent_of(*roots_, *file)) {
    chain.push_back(file);
    // A cycle comes back to the file that stands halfway.
    if (chain.size() > 1 && file == chain[chain.size() / 2 - 1]) return nullptr;
  }
  const Plan* nearest = file == nullptr ? nullptr : plans_.at(file).get();
  bool possible = file == nullptr || nearest != nullptr;
  for (std::size_t left = chain.size(); left >= stride; left -= stride) {
    const Document* next = chain[left - stride];
    nearest = (plans_[next] = possible ? make(*next, nearest) : nullptr).get();
    possible = nearest != nullptr;
  }
  return nearest;
}

}  // namespace roux
