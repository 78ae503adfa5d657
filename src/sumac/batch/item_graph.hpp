#pragma once

#include "sumac/batch/destination.hpp"
#include "sumac/batch/result_parts.hpp"

namespace sumac::batch {

/// A job's stages on one item's headers, down to the type and form that the output takes.
struct ItemGraph {
  struct Result {
    ResultHeader header;
    /// How many of the values are its own.
    std::size_t values = 0;
  };

  /// `headers` has one for each of the job's inputs.
  ItemGraph(const Job& job, const Destination& destination, const std::vector<ImageInfo>& headers);

  Graph graph;
  Kind kind = Kind::Image;
  std::vector<Value> values;
  /// One for each of the job's outputs; or, if the host makes the result of the values, none and that digest.
  std::vector<Result> results;
  decltype(Digested::start) digest;

 private:
  void take(const Lists& lists, Kind as);
  void take(const Digested& digested);
  void take(Channels image, const io::TypeRequest& request, const Destination& destination);
};

}  // namespace sumac::batch
