// The work for items with given headers: planned once, and made ready once on each back end.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "sumac/batch/destination.hpp"
#include "sumac/batch/pipeline.hpp"
#include "sumac/plan/executable.hpp"

namespace sumac::batch {

/// A recipe serves many items, so its messages hold marks where the inputs' names belong. This puts the names in.
std::string fill_in_sources(std::string message, const std::vector<ImageInfo>& headers);

class Recipe {
 public:
  /// `headers` has one for each of the job's inputs.
  Recipe(const Job& job, const Destination& destination, std::vector<ImageInfo> headers);

  bool serves(const std::vector<ImageInfo>& headers) const;
  Kind kind() const { return pipeline_.delivery.kind; }
  const std::vector<Plan>& plans() const { return pipeline_.plans; }
  std::size_t peak_bytes() const;
  /// Whether the inputs' planes are the result as they are.
  bool has_no_steps() const { return plans().size() == 1 && plans().front().stages.empty(); }
  /// Whether a plane of the inputs is needed by plan `first_plan` or a later one.
  bool reads(std::size_t plane, std::size_t first_plan = 0) const;

  /// Compiles on the first call for a back end.
  const std::deque<Executable>& prepare(Backend& backend);
  /// As Executable::run(), through all the plans.
  std::vector<Buffer> run(std::vector<Buffer> inputs, Backend& backend, const Warn& warn);
  std::vector<Result> assemble(const Computed& computed) const { return pipeline_.delivery.assemble(computed); }

 private:
  std::vector<ImageInfo> headers_;
  Pipeline pipeline_;
  std::mutex mutex_;
  std::map<Backend*, std::deque<Executable>> executables_;
};

/// The recipes in recent use. Any thread may call it.
class RecipeBook {
 public:
  RecipeBook(const Job& job, const Destination& destination) : job_(job), destination_(destination) {}

  std::shared_ptr<Recipe> find(const std::vector<ImageInfo>& headers);

 private:
  const Job& job_;
  const Destination& destination_;
  std::mutex mutex_;
  std::deque<std::shared_ptr<Recipe>> recent_;
};

}  // namespace sumac::batch
