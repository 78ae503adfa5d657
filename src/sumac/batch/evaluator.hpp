// One item's way from its files to its results: open, plan, decode, upload, run, download.
#pragma once

#include "sumac/batch/items.hpp"
#include "sumac/batch/recipe.hpp"
#include "sumac/engine/devices.hpp"
#include "sumac/engine/timing.hpp"

namespace sumac::batch {

/// An item whose headers have been read, and whose work is planned.
struct OpenItem {
  std::string name;
  std::vector<ImageInfo> headers;
  /// For each input; empty for those that are kept for the whole batch.
  std::vector<io::Reader> readers;
  std::shared_ptr<Recipe> recipe;
};

/// Any thread may call open() and evaluate().
class Evaluator {
 public:
  /// Reads the headers of the inputs that serve every item.
  Evaluator(const Job& job, const Items& items, const Destination& destination, Devices& devices, Timings& timings,
            Warn warn);

  /// Decodes the inputs that serve every item of a batch. Call it before the first evaluate().
  void load_shared();
  OpenItem open(const Item& item);
  std::vector<Result> evaluate(OpenItem item);

 private:
  struct Shared {
    io::Reader reader;
    /// Its planes in each back end's memory.
    std::map<Backend*, std::vector<Buffer>> planes;
  };

  io::Reader open_input(std::size_t input, const Origin& origin);
  std::vector<Buffer> shared_planes(std::size_t input, Backend& backend);
  std::vector<Buffer> upload(std::vector<Image>& images, const Recipe& recipe, Backend& backend);
  std::vector<Buffer> compute(std::vector<Image>& images, Recipe& recipe, Backend& backend, const Warn& warn);

  const Job& job_;
  const Items& items_;
  Devices& devices_;
  Timings& timings_;
  Warn warn_;
  RecipeBook recipes_;
  std::mutex shared_mutex_;
  std::map<std::size_t, Shared> shared_;
};

}  // namespace sumac::batch
