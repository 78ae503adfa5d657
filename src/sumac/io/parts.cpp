#include "sumac/io/parts.hpp"

#include <algorithm>

#include "sumac/io/axes.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

std::vector<std::string> labels_of(std::span<const NamedArray> arrays) {
  std::vector<std::string> labels(arrays.size());
  std::ranges::transform(arrays, labels.begin(), &NamedArray::label);
  return labels;
}

}  // namespace

std::string NamedArray::label() const { return lengths.empty() ? name : name + ' ' + lengths_text(lengths); }

const NamedArray& sole_array(std::span<const NamedArray> arrays, std::string_view plural, const ReadOptions& options) {
  if (arrays.empty()) throw Error("it holds no {} of numbers", plural);
  if (arrays.size() > 1 && !options.takes_first)
    throw Error("it holds {} {}: {}. Choose one with --part", arrays.size(), plural, some_of(labels_of(arrays)));
  const auto image = std::ranges::find_if(arrays, [](const NamedArray& array) {
    return array.lengths.size() >= 2 && array.lengths.size() <= 4 && std::ranges::min(array.lengths) > 0;
  });
  return image == arrays.end() ? arrays.front() : *image;
}

void fail_to_find_part(std::span<const NamedArray> arrays, const ReadOptions& options) {
  throw UsageError("it has no image {}, {}{}", excerpt(options.part), arrays.empty() ? "nor any other" : "only ",
                   some_of(labels_of(arrays)));
}

void list_parts(Contents& contents, std::span<const NamedArray> arrays, const std::string& chosen) {
  if (arrays.size() < 2) return;
  contents.parts = labels_of(arrays);
  contents.part = chosen;
}

}  // namespace sumac::io
