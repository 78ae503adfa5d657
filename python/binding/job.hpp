// A command with its options and the names of its inputs: all of a call but the arrays. Any thread may use one.
#pragma once

#include <map>
#include <mutex>

#include "array.hpp"
#include "command.hpp"
#include "sumac/api/cpp/builders.hpp"

namespace sumac::python {

/// Flags and their values, as the program would get them.
using Options = std::vector<std::pair<std::string, std::string>>;

cli::Arguments arguments_of(const Options& options);

/// What a job gives for one image of each input.
struct Outline {
  ops::Kind kind = ops::Kind::Image;
  /// Of an image or numbers.
  ImageInfo image = {};
  /// Whether one plan can serve many images.
  bool stacks = false;
  std::vector<List> lists = {};
};

class Job : public std::enable_shared_from_this<Job> {
 public:
  using Pointer = std::shared_ptr<const Job>;
  using Build = std::function<ops::Product(Graph&, std::span<const Channels> inputs)>;

  /// Throws UsageError for all that can be found wrong without the arrays. The first name is the first input's.
  static Pointer of(const std::string& command, const std::string& script, const Options& options,
                    const std::vector<std::string>& names);
  Job(std::vector<ops::Stage> stages, std::vector<std::string> names, Build build);

  const ops::Stage& last_stage() const { return stages_.back(); }
  std::shared_ptr<const Outline> outline(std::span<const Array> inputs) const;

  /// Its image or numbers, for that image of each input.
  v1::Expression image(std::span<const Array> inputs, i64 number) const;
  /// For so many images at once, if the outline allows it.
  v1::Expression stack(std::span<const Array> inputs, i64 count) const;
  v1::ListRequest lists(std::span<const Array> inputs, i64 number) const;

  // For work by blocks.

  /// How far from a pixel its image reads. Throws UsageError if that is anywhere.
  Triple reach(std::span<const Array> inputs) const;
  /// The same job for the blocks at `origin` of inputs that have these shapes.
  Pointer on_block(const Triple& origin, std::vector<Shape> wholes) const;
  /// For each expression of its last stage: the option, and a job for its image. The first input comes last, as "".
  std::vector<std::pair<std::string, Pointer>> expressions() const;
  /// Its inputs are these columns of this job's list, and it gives whether each row is kept.
  Pointer row_test(std::vector<std::string> columns, const Shape& extent) const;

 private:
  ops::Product build_for(Graph& graph, std::span<const ImageInfo> inputs) const;
  Channels image_in(Graph& graph, std::span<const ImageInfo> inputs) const;

  std::vector<ops::Stage> stages_;
  std::vector<std::string> names_;
  Build build_;
  /// No other job has it.
  std::string signature_;

  mutable std::mutex mutex_;
  mutable std::vector<std::pair<std::vector<ImageInfo>, std::shared_ptr<const Outline>>> outlines_;
};

}  // namespace sumac::python
