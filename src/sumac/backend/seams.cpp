#include "sumac/backend/seams.hpp"

#include <cstring>
#include <numeric>

#include "sumac/core/memory_limit.hpp"
#include "sumac/graph/scalar.hpp"

namespace sumac {
namespace {

constexpr i64 kMostPixelsAtOnce = (i64{1} << 32) - 2;
/// In thinner bands the seams would be much of the work.
constexpr i64 kLikedLayers = 16;

/// Some layers of the labels and the values, on the host.
struct Layers {
  Band band;
  Buffer labels;
  Buffer values;
};

class Seams {
 public:
  Seams(const LabelStep& step, Backend& backend)
      : step_(step),
        backend_(backend),
        axis_(step.shape.layer_axis()),
        label_bytes_(size_of(step.how.type)),
        value_bytes_(step.values == kNoSlot ? 0 : size_of(step.how.values)) {
    for (const Triple& offset : step.how.neighbourhood.offsets()) {
      if (step.shape.is_volume() || offset[2] == 0) offsets_.push_back(offset);
    }
  }

  u64 pieces() const { return pieces_; }

  void add(const Frame& frame, Band band, u64 pieces) {
    pieces_ += pieces;
    const Layers top = copy_of(frame, band.first);
    if (band.first == 0) first_ = top;
    if (band.first > 0) join_layers(top, last_);
    last_ = copy_of(frame, band.end() - 1);
    if (wraps(0) || (axis_ == 2 && wraps(1))) join_sides(fetch(frame, band));
    if (band.end() == step_.shape.layers() && wraps(axis_)) join_layers(first_, last_);

    // Joining them takes three times as much again.
    const u64 bytes = 4 * pairs_.size() * sizeof(Pair);
    if (bytes <= frame.spare_bytes) return;
    throw MemoryLimitError("the objects that cross from band to band already need {} of memory; raise --max-memory",
                           bytes_text(static_cast<f64>(bytes)));
  }

  void finish(Frame& frame) const {
    std::vector<u64> pieces;
    pieces.reserve(2 * pairs_.size());
    for (const auto& [a, b] : pairs_) pieces.insert(pieces.end(), {a, b});
    std::ranges::sort(pieces);
    pieces.erase(std::ranges::unique(pieces).begin(), pieces.end());
    std::vector<u64> parents(pieces.size());
    std::iota(parents.begin(), parents.end(), 0);
    const auto root_of = [&](u64 piece) {
      u64 at = scalar::count_below(pieces.data(), std::ssize(pieces), piece);
      while (parents[at] != at) at = parents[at] = parents[parents[at]];
      return at;
    };
    for (const auto& [a, b] : pairs_) {
      const auto [low, high] = std::minmax({root_of(a), root_of(b)});
      parents[high] = low;
    }

    // A parent comes before its children, so each becomes its object's number in turn.
    std::vector<u64> merged;
    std::vector<u64> numbers;
    for (std::size_t at = 0; at < pieces.size(); ++at) {
      const bool is_first = parents[at] == at;
      parents[at] = is_first ? pieces[at] - merged.size() : parents[parents[at]];
      if (is_first) continue;
      merged.push_back(pieces[at]);
      numbers.push_back(parents[at]);
    }
    frame.fill(step_.count, backend_.sequence(static_cast<i64>(pieces_ - merged.size()), 1));
    frame.fill(step_.merged, backend_.upload_words(merged));
    frame.fill(step_.numbers, backend_.upload_words(numbers));
  }

 private:
  using Pair = std::pair<u64, u64>;

  bool wraps(int axis) const { return step_.how.neighbourhood.periodic.at(axis); }

  Layers fetch(const Frame& frame, Band band) const {
    const auto part = [&](Slot slot, std::size_t bytes) {
      const i64 layer_bytes = step_.shape.layer_pixels() * static_cast<i64>(bytes);
      return slot == kNoSlot ? Buffer() : backend_.download(frame.slots[slot].part(band, layer_bytes));
    };
    return {band, part(step_.band_labels, label_bytes_), part(step_.values, value_bytes_)};
  }

  /// Apart from the band's memory, which it would otherwise keep.
  Layers copy_of(const Frame& frame, i64 layer) const {
    Layers copy = fetch(frame, {layer, 1});
    for (Buffer* plane : {&copy.labels, &copy.values}) {
      const Buffer shared = std::exchange(*plane, Buffer::allocate(plane->size()));
      std::copy_n(shared.data(), shared.size(), plane->data());
    }
    return copy;
  }

  i64 index_in(const Layers& layers, const Triple& at) const {
    const Shape& shape = step_.shape;
    return (at[2] * shape.height + at[1]) * shape.width + at[0] - shape.pixels_in(layers.band).first;
  }

  u64 label_at(const Layers& layers, i64 index) const {
    return label_bytes_ == sizeof(u32) ? layers.labels.as<u32>()[index] : layers.labels.as<u64>()[index];
  }

  /// Joins a pixel to those of its neighbours that lie in `others`, at the offsets that are `wanted`.
  template <class Wanted>
  void join_pixel(const Layers& own, const Triple& at, const Layers& others, Wanted wanted) {
    const i64 index = index_in(own, at);
    const u64 label = label_at(own, index);
    if (label == 0) return;
    for (const Triple& offset : offsets_) {
      Triple near{};
      bool exists = wanted(offset);
      for (int axis = 0; exists && axis < 3; ++axis) {
        const i64 length = step_.shape[axis];
        near[axis] = at[axis] + offset[axis];
        if (wraps(axis)) near[axis] = (near[axis] + length) % length;
        exists = near[axis] >= 0 && near[axis] < length;
      }
      if (!exists || near[axis_] < others.band.first || near[axis_] >= others.band.end()) continue;
      const i64 other = index_in(others, near);
      const Pair pair{label, label_at(others, other)};
      if (pair.second == 0 || pair.second == label || (!pairs_.empty() && pairs_.back() == pair)) continue;
      if (value_bytes_ == 0 || std::memcmp(own.values.data() + index * value_bytes_,
                                           others.values.data() + other * value_bytes_, value_bytes_) == 0)
        pairs_.push_back(pair);
    }
  }

  void forget_repeats(std::size_t since) {
    const auto added = pairs_.begin() + static_cast<i64>(since);
    std::sort(added, pairs_.end());
    pairs_.erase(std::unique(added, pairs_.end()), pairs_.end());
  }

  void join_layers(const Layers& own, const Layers& before) {
    const std::size_t since = pairs_.size();
    const i64 layer = own.band.first;
    for (i64 y = 0; y < (axis_ == 2 ? step_.shape.height : 1); ++y) {
      for (i64 x = 0; x < step_.shape.width; ++x) {
        join_pixel(own, axis_ == 2 ? Triple{x, y, layer} : Triple{x, layer, 0}, before,
                   [&](const Triple& offset) { return offset[axis_] < 0; });
      }
    }
    forget_repeats(since);
  }

  /// Across the periodic edges that run through every layer.
  void join_sides(const Layers& all) {
    const std::size_t since = pairs_.size();
    for (int side = 0; side < axis_; ++side) {
      const int along = axis_ == 2 ? 1 - side : 2;
      for (i64 layer = all.band.first; wraps(side) && layer < all.band.end(); ++layer) {
        Triple at{};
        at[axis_] = layer;
        for (; at[along] < step_.shape[along]; ++at[along])
          join_pixel(all, at, all, [&](const Triple& offset) { return offset[side] < 0; });
      }
    }
    forget_repeats(since);
  }

  const LabelStep& step_;
  Backend& backend_;
  int axis_;
  std::size_t label_bytes_;
  std::size_t value_bytes_;
  std::vector<Triple> offsets_;
  u64 pieces_ = 0;
  Layers first_;
  Layers last_;
  std::vector<Pair> pairs_;
};

}  // namespace

Task label_in_bands(const LabelStep& step, Backend& backend, LabelBand label_band, f64 pixel_bytes) {
  const i64 most_layers = kMostPixelsAtOnce / step.shape.layer_pixels();
  if (most_layers == 0) throw Error("label takes rows and slices of under 2^32 pixels");
  const auto run = [&step, &backend, most_layers, label_band = std::move(label_band)](Frame& frame) {
    const i64 layers = step.shape.layers();
    if (frame.band.count == layers && layers <= most_layers && step.how.neighbourhood.periodic == Periodic{}) {
      frame.fill(step.count, label_band(frame, frame.band, 0));
      frame.fill(step.merged, {});
      frame.fill(step.numbers, {});
      return;
    }
    Seams& seams = frame.carried([&] { return Seams(step, backend); });
    for (i64 first = frame.band.first; first < frame.band.end(); first += most_layers) {
      const Band part{first, std::min(most_layers, frame.band.end() - first)};
      seams.add(frame, part, backend.download_number(label_band(frame, part, seams.pieces())));
    }
    if (frame.band.end() == layers) seams.finish(frame);
  };
  const auto layer_bytes =
      static_cast<f64>(step.shape.layer_pixels() * (size_of(step.how.type) + size_of(step.how.values)));
  return {.run = run, .liked_layers = kLikedLayers, .pixel_bytes = pixel_bytes, .carried_bytes = 3 * layer_bytes};
}

}  // namespace sumac
