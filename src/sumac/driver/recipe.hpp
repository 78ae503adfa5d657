// The work for items with given headers: planned once, and made ready once on each back end.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "sumac/driver/destination.hpp"
#include "sumac/plan/executable.hpp"

namespace sumac::driver {

/// A recipe serves many items, so its messages hold marks where the inputs' names belong. This puts the names in.
std::string fill_in_sources(std::string message, const std::vector<ImageInfo>& headers);

class Recipe {
 public:
  /// `headers` has one for each of the job's inputs.
  Recipe(const Job& job, const Destination& destination, std::vector<ImageInfo> headers);

  bool serves(const std::vector<ImageInfo>& headers) const;
  Kind kind() const { return delivery_.kind; }
  const Plan& plan() const { return plan_; }
  std::vector<Result> assemble(const Computed& computed) const { return delivery_.assemble(computed); }
  const Executable& executable(Backend& backend);

 private:
  std::vector<ImageInfo> headers_;
  Delivery delivery_;
  Plan plan_;
  std::mutex mutex_;
  std::map<Backend*, Executable> executables_;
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

}  // namespace sumac::driver
