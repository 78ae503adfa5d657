#include "sumac/api/cpp/call.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <mutex>

#include "sumac/api/cpp/devices.hpp"
#include "sumac/backend/cuda/guest.hpp"
#include "sumac/core/alignment.hpp"
#include "sumac/engine/plan_cache.hpp"

namespace sumac::v1 {
namespace {

constexpr std::size_t kCallsKept = 64;

/// Building a graph takes longer than most kernels do, so a call that repeats is known by its expression instead.
class RecentCalls {
 public:
  std::shared_ptr<const PreparedCall> find(const std::string& key, std::span<const Term* const> inputs) {
    const std::scoped_lock lock(mutex_);
    const auto known = std::ranges::find_if(recent_, [&](const Entry& entry) {
      return entry.key == key && std::ranges::equal(entry.headers, inputs, {}, {}, &Term::info);
    });
    if (known == recent_.end()) return nullptr;
    recent_.splice(recent_.begin(), recent_, known);
    return known->prepared;
  }

  void add(std::string key, std::span<const Term* const> inputs, std::shared_ptr<const PreparedCall> prepared) {
    Entry entry{std::move(key), {}, std::move(prepared)};
    for (const Term* input : inputs) entry.headers.push_back(input->info);
    const std::scoped_lock lock(mutex_);
    recent_.push_front(std::move(entry));
    if (recent_.size() > kCallsKept) recent_.pop_back();
  }

  PlanCache plans;

 private:
  struct Entry {
    std::string key;
    std::vector<ImageInfo> headers;
    std::shared_ptr<const PreparedCall> prepared;
  };

  std::mutex mutex_;
  std::list<Entry> recent_;
};

RecentCalls& recent_calls() {
  static auto* const calls = new RecentCalls;  // Never destroyed, like the back ends.
  return *calls;
}

void append_number(std::string& key, u64 number) { key.append(reinterpret_cast<const char*>(&number), sizeof number); }

}  // namespace

Call::Call(std::span<const Expression> expressions) {
  std::map<const Term*, std::size_t> places;
  for (const Expression& expression : expressions) {
    // Without recursion, since a long sum is a deep tree.
    std::vector<const Term*> pending = {&Term::of(expression)};
    while (!pending.empty()) {
      const Term* term = pending.back();
      const auto missing = std::ranges::find_if(term->operands, [&](auto& one) { return !places.contains(one.get()); });
      if (missing != term->operands.end()) {
        pending.push_back(missing->get());
        continue;
      }
      pending.pop_back();
      if (!places.try_emplace(term, terms_.size()).second) continue;
      terms_.push_back(term);
      std::vector<std::size_t>& operands = operands_.emplace_back();
      for (const Term::Pointer& operand : term->operands) operands.push_back(places.at(operand.get()));
      if (!term->build) inputs_.push_back(term);
    }
    roots_.push_back(places.at(&Term::of(expression)));
  }
}

Device Call::default_device() const {
  const auto on_gpu = std::ranges::find_if(inputs_, [](const Term* input) { return input->device.gpu.has_value(); });
  return on_gpu == inputs_.end() ? Device::cpu() : (*on_gpu)->device;
}

bool Call::has_all_on(Device device) const {
  return std::ranges::all_of(inputs_, [&](const Term* input) { return input->device == device; });
}

std::vector<std::string> Call::input_names() const {
  std::vector<std::string> names;
  names.reserve(inputs_.size());
  for (const Term* input : inputs_) names.push_back(input->info.source);
  return names;
}

std::shared_ptr<const PreparedCall> Call::prepare(const std::string& purpose, Device device, PlanOptions::Target target,
                                                  const Finish& finish) const {
  std::string key;
  const auto append_text = [&](const std::string& text) {
    append_number(key, text.size());
    key += text;
  };
  append_text(purpose);
  for (const u64 number : {static_cast<u64>(device.gpu.value_or(-1)), static_cast<u64>(target), terms_.size()})
    append_number(key, number);
  for (std::size_t place = 0; place < terms_.size(); ++place) {
    append_text(terms_[place]->signature);
    append_number(key, 2 * operands_[place].size() + (terms_[place]->strided ? 1 : 0));
    for (const std::size_t operand : operands_[place]) append_number(key, operand);
  }
  for (const std::size_t root : roots_) append_number(key, root);
  if (auto known = recent_calls().find(key, inputs_)) return known;

  Graph graph;
  PlanOptions options{.target = target};
  std::vector<Channels> built;
  const auto built_at = [&](const std::vector<std::size_t>& places) {
    std::vector<Channels> some;
    some.reserve(places.size());
    for (const std::size_t place : places) some.push_back(built[place]);
    return some;
  };
  for (const Term* term : terms_) {
    built.push_back(term->build ? term->build(graph, built_at(operands_[built.size()])) : graph.input(term->info));
    options.strided_inputs.resize(graph.input_planes(), term->strided);
  }
  for (const Term* input : inputs_) {
    const std::optional<std::string> remark =
        input == inputs_.front() ? std::nullopt : misplacement(inputs_.front()->info, input->info);
    if (remark) graph.add_warning(*remark);
  }
  Wanted wanted = finish(graph, built_at(roots_));
  const auto prepared = std::make_shared<const PreparedCall>(
      PreparedCall{recent_calls().plans.find(graph, wanted.values, backend_of(device), options), graph.checks(),
                   std::move(wanted.image), std::move(wanted.lists)});
  recent_calls().add(std::move(key), inputs_, prepared);
  return prepared;
}

void Call::wait_for_caller(Device also) const {
  if (also.gpu) cuda::wait_for_device(*also.gpu);
  for (Device waited = also; const Term* input : inputs_) {
    if (!input->device.gpu || input->owner == Term::Owner::Library || input->device == waited) continue;
    waited = input->device;
    cuda::wait_for_device(*waited.gpu);
  }
}

Source Call::planes(const Plan& plan, Device device, std::span<const View> targets) const {
  Source source;
  source.planes.reserve(plan.inputs.size());
  for (const Term* input : inputs_) {
    // Strided planes share their memory, which is then moved once.
    Buffer brought;
    for (const View& plane : input->planes) {
      const Slot slot = plan.inputs[source.planes.size()];
      View& read = source.planes.emplace_back();
      if (slot == kNoSlot) continue;
      if (!input->strided || brought.size() == 0) {
        const bool is_result = std::ranges::count(plan.outputs, slot) > 0;
        const bool is_overwritten =
            std::ranges::any_of(targets, [&](const View& out) { return overlap(out.memory, plane.memory); });
        const bool needs_copy =
            input->owner != Term::Owner::Library && input->device == device && (is_result || is_overwritten);
        brought = needs_copy ? copy_of(plane.memory, device) : moved(plane.memory, input->device, device);
      }
      read = {brought, {}, brought.data() + (plane.origin - plane.memory.data()), plane.strides};
    }
  }
  return source;
}

}  // namespace sumac::v1
