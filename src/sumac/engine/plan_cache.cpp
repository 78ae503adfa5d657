#include "sumac/engine/plan_cache.hpp"

#include <algorithm>

namespace sumac {
namespace {

constexpr std::size_t kPlansKept = 64;

/// The outputs, and then each check's tallies.
std::vector<std::vector<NodeId>> roots_of(const Graph& graph, std::span<const Value> outputs) {
  std::vector<std::vector<NodeId>> roots(1);
  for (const Value& output : outputs) roots.front().push_back(output.id());
  for (const Check& check : graph.checks()) roots.push_back(check.tallies);
  return roots;
}

}  // namespace

struct PlanCache::Entry {
  Backend* backend = nullptr;
  PlanOptions options;
  std::vector<std::vector<NodeId>> roots;
  std::vector<Node> nodes;
  /// Held while it compiles, so that other graphs need not wait.
  std::mutex mutex;
  std::shared_ptr<const Executable> executable;

  bool has_nodes_of(const Graph& graph) const {
    if (std::ssize(nodes) != graph.size()) return false;
    NodeId id = 0;
    return std::ranges::all_of(nodes, [&](const Node& node) { return node == graph[id++]; });
  }
};

std::shared_ptr<const Executable> PlanCache::find(const Graph& graph, std::span<const Value> outputs, Backend& backend,
                                                  const PlanOptions& options) {
  std::vector<std::vector<NodeId>> roots = roots_of(graph, outputs);
  std::unique_lock all(mutex_);
  const auto known = std::ranges::find_if(recent_, [&](const auto& entry) {
    return entry->backend == &backend && entry->options == options && entry->roots == roots &&
           entry->has_nodes_of(graph);
  });
  if (known != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, known);
  } else {
    Entry& added = *recent_.emplace_front(std::make_shared<Entry>());
    added.backend = &backend;
    added.options = options;
    added.roots = std::move(roots);
    for (NodeId id = 0; id < graph.size(); ++id) added.nodes.push_back(graph[id]);
    if (recent_.size() > kPlansKept) recent_.pop_back();
  }
  const std::shared_ptr<Entry> entry = recent_.front();
  all.unlock();

  const std::scoped_lock one(entry->mutex);
  if (!entry->executable) entry->executable = std::make_shared<Executable>(graph, outputs, backend, options);
  return entry->executable;
}

}  // namespace sumac
