#include "sumac/ops/query_digest.hpp"

#include <fmt/format.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <cstring>

#include "sumac/ops/box_rows.hpp"

namespace sumac::ops {
namespace {

/// What the file records, or else what the options say.
TableInfo facts_of(const ImageInfo& info, const QueryOptions& options) {
  if (size_of(info.dtype) < sizeof(u32)) {
    throw Error("{}: its samples are {}, so it is not a table; make one with 'sumac sat' or 'sumac moments'",
                info.source, name_of(info.dtype));
  }
  TableInfo facts = info.table.value_or(TableInfo{{}, options.pad, options.origin});
  if (options.pad && !facts.padded)
    throw UsageError("{}: it records that it is not padded; leave out --pad", info.source);
  if (!options.origin.empty() && options.origin != facts.origin)
    throw UsageError("{}: it records another origin; leave out --origin", info.source);
  return facts;
}

Shape without_padding(const Shape& stored, i64 padding) {
  return {stored.width - padding, stored.height - padding, stored.is_volume() ? stored.depth - padding : 1};
}

bool suits(const io::Box& box, const Shape& shape) {
  for (int axis = 0; axis < 3; ++axis) {
    if (box.corner[axis] < 0 || box.shape[axis] > shape[axis] - box.corner[axis]) return false;
  }
  return box.has_depth || !shape.is_volume();
}

[[noreturn]] void refuse(const io::Box& box, const Shape& shape, const std::string& source) {
  const auto [x, y, z] = box.corner;
  const auto [width, height, depth] = box.shape;
  const std::string text = box.has_depth ? fmt::format("{},{},{},{},{},{}", x, y, z, width, height, depth)
                                         : fmt::format("{},{},{},{}", x, y, width, height);
  if (shape.is_volume() && !box.has_depth)
    throw UsageError("{}: it is the table of a volume, so give the box {} as x,y,z,w,h,d", source, text);
  throw Error("{}: the box {} leaves the {} image; make it fit inside", source, text, to_string(shape));
}

/// Padding shows as zeros in the first row and column, of a volume's last slice. That column runs through every row
/// of a 2D table, so a large one is judged by some rows that are spread evenly, with the first and the last.
std::vector<i64> layers_that_show_padding(const ImageInfo& info) {
  constexpr u64 kBytesRead = u64{16} << 20U;
  constexpr i64 kFewestRows = 16;
  const i64 last = info.shape.layers() - 1;
  std::vector<i64> layers;
  if (!info.shape.is_volume()) {
    const u64 row_bytes = info.shape.width * info.channels.size() * size_of(info.dtype);
    const i64 step = divide_up(info.shape.height, std::max(kFewestRows, static_cast<i64>(kBytesRead / row_bytes)));
    for (i64 row = 0; row < last; row += step) layers.push_back(row);
  }
  layers.push_back(last);
  return layers;
}

template <class Sum>
Sum entry(const std::byte* entries, DType type, i64 index) {
  if (type == DType::I64) return static_cast<Sum>(reinterpret_cast<const i64*>(entries)[index]);
  if (type == DType::U64) return static_cast<Sum>(reinterpret_cast<const u64*>(entries)[index]);
  return static_cast<Sum>(sample_as_f64(entries, type, index));
}

/// Half of a box's corners lie in the layer just before it, and half in its last layer. The first are kept until the
/// others come, so that a float sum has one order, whatever the bands are.
template <class Sum>
class QueryDigest final : public Digest {
 public:
  QueryDigest(const ImageInfo& table, const TableInfo& facts, std::shared_ptr<const QueryOptions> options, Warn warn)
      : table_(table),
        options_(std::move(options)),
        warn_(std::move(warn)),
        padding_(facts.padded ? 1 : 0),
        shape_(without_padding(table.shape, padding_)),
        corners_(table.shape.is_volume() ? 4 : 2),
        rows_(table, options_->boxes, shape_.is_volume(), options_->stats, facts.origin),
        sums_(table.channels.size()),
        starts_with_zeros_(table.shape.width > 1 && table.shape.height > 1) {
    const auto misfit = std::ranges::find_if(options_->boxes, [&](const io::Box& box) { return !suits(box, shape_); });
    if (misfit != options_->boxes.end()) misfit_ = *misfit;
    list_visits();
  }

  std::vector<Band> wanted() const override {
    std::vector<Band> bands;
    for (const Visit& visit : visits_) {
      if (bands.empty() || visit.layer > bands.back().end()) bands.push_back({visit.layer, 0});
      bands.back() = Band::between(bands.back().first, visit.layer + 1);
    }
    return bands;
  }

  u64 bytes() const override {
    const u64 boxes = options_->boxes.size();
    return boxes * sizeof(io::Box) + visits_.capacity() * sizeof(Visit) + boxes * kept_bytes_a_box() + rows_.bytes();
  }

  void add(Band layers, std::span<const Buffer> planes) override {
    allocate();
    for (; next_ < visits_.size() && visits_[next_].layer < layers.end(); ++next_) {
      const auto [layer, box] = visits_[next_];
      if (layer < layers.first) throw std::logic_error("query did not get a layer that it wanted");
      const i64 start = (layer - layers.first) * table_.shape.layer_pixels();
      if (box == kNoBox)
        look_for_padding(layer, planes, start);
      else if (layer == last_layer(options_->boxes[box]))
        sum_box(box, planes, start);
      else
        keep_corners(box, planes, start);
    }
  }

  Result finish() override {
    if (next_ < visits_.size()) throw std::logic_error("query did not get its last layers");
    // A wrong --pad is the likelier cause of a box that does not fit, so it is reported first.
    if (!table_.table) doubt_unmarked_table();
    if (misfit_) refuse(*misfit_, shape_, table_.source);
    allocate();
    return rows_.list();
  }

 private:
  struct Visit {
    i64 layer = 0;
    i64 box = 0;
  };
  /// A visit to look for padding.
  static constexpr i64 kNoBox = -1;

  i64 first_layer(const io::Box& box) const { return box.corner[table_.shape.layer_axis()] + padding_; }
  i64 last_layer(const io::Box& box) const { return first_layer(box) + box.shape[table_.shape.layer_axis()] - 1; }
  bool has_layer_before(const io::Box& box) const { return first_layer(box) > padding_; }
  std::size_t kept_bytes_a_box() const { return corners_ * sums_.size() * size_of(table_.dtype); }

  void list_visits() {
    const std::vector<i64> doubtful = table_.table ? std::vector<i64>() : layers_that_show_padding(table_);
    const i64 boxes = misfit_ ? 0 : std::ssize(options_->boxes);
    visits_.reserve(doubtful.size() + 2 * boxes);
    for (const i64 layer : doubtful) visits_.push_back({layer, kNoBox});
    for (i64 i = 0; i < boxes; ++i) {
      const io::Box& box = options_->boxes[i];
      if (has_layer_before(box)) visits_.push_back({first_layer(box) - 1, i});
      visits_.push_back({last_layer(box), i});
    }
    tbb::parallel_sort(visits_, [](const Visit& a, const Visit& b) { return a.layer < b.layer; });
  }

  /// Not at the start, so that work which needs too much can be refused first.
  void allocate() {
    if (kept_.data() != nullptr) return;
    kept_ = Buffer::allocate(options_->boxes.size() * kept_bytes_a_box());
    rows_.allocate();
  }

  /// Calls `use` with the number, sign and place in a layer of each corner that does not lie before the table.
  template <class Use>
  void each_corner(const io::Box& box, const Use& use) const {
    for (i64 corner = 0; corner < corners_; ++corner) {
      const bool left = corner % 2 == 1;
      const bool above = corner >= 2;
      const i64 x = box.corner[0] + (left ? 0 : box.shape.width) - 1;
      const i64 y = box.corner[1] + (above ? 0 : box.shape.height) - 1;
      if (x < 0 || y < 0) continue;
      const i64 row = table_.shape.is_volume() ? y + padding_ : 0;
      use(corner, left == above ? 1 : -1, row * table_.shape.width + x + padding_);
    }
  }

  void keep_corners(i64 box, std::span<const Buffer> planes, i64 start) {
    const std::size_t size = size_of(table_.dtype);
    std::byte* kept = kept_.data() + box * kept_bytes_a_box();
    each_corner(options_->boxes[box], [&](i64 corner, int, i64 place) {
      for (std::size_t i = 0; i < planes.size(); ++i)
        std::memcpy(kept + (corner * planes.size() + i) * size, planes[i].data() + (start + place) * size, size);
    });
  }

  void sum_box(i64 box, std::span<const Buffer> planes, i64 start) {
    const i64 channels = std::ssize(planes);
    std::ranges::fill(sums_, 0);
    each_corner(options_->boxes[box], [&](i64, int sign, i64 place) {
      for (i64 i = 0; i < channels; ++i) sums_[i] += sign * entry<Sum>(planes[i].data(), table_.dtype, start + place);
    });
    if (has_layer_before(options_->boxes[box])) {
      const std::byte* kept = kept_.data() + box * kept_bytes_a_box();
      each_corner(options_->boxes[box], [&](i64 corner, int sign, i64) {
        for (i64 i = 0; i < channels; ++i) sums_[i] += -sign * entry<Sum>(kept, table_.dtype, corner * channels + i);
      });
    }
    rows_.set(box, std::span<const Sum>(sums_));
  }

  void look_for_padding(i64 layer, std::span<const Buffer> planes, i64 start) {
    const Shape& stored = table_.shape;
    const auto look_at = [&](i64 place) {
      for (const Buffer& plane : planes)
        starts_with_zeros_ = starts_with_zeros_ && sample_as_f64(plane.data(), table_.dtype, start + place) == 0;
    };
    for (i64 place = 0; place < stored.layer_pixels(); place += stored.width) look_at(place);
    for (i64 x = 0; (layer == 0 || stored.is_volume()) && x < stored.width; ++x) look_at(x);
  }

  void doubt_unmarked_table() const {
    const std::string& source = table_.source;
    if (table_.is_noted) {
      warn_(fmt::format(
          "{}: it does not record that it is a table; if it was cropped or computed from one, the sums may be wrong",
          source));
    }
    if (options_->pad == starts_with_zeros_) return;
    if (options_->pad) throw UsageError("{}: its first row and column are not zeros; leave out --pad", source);
    warn_(
        fmt::format("{}: its first row and column are zeros; if it was made with --pad, give --pad here too", source));
  }

  ImageInfo table_;
  std::shared_ptr<const QueryOptions> options_;
  Warn warn_;
  i64 padding_;
  /// Of the image that the table was made from.
  Shape shape_;
  /// Of a box, in one layer.
  i64 corners_;
  BoxRows rows_;
  std::vector<Sum> sums_;
  bool starts_with_zeros_;
  /// The first box that does not suit the table.
  std::optional<io::Box> misfit_;
  /// In the order of their layers.
  std::vector<Visit> visits_;
  std::size_t next_ = 0;
  /// The entries in the layer before each box, by box, corner and channel.
  Buffer kept_;
};

}  // namespace

std::unique_ptr<Digest> start_query(const ImageInfo& table, std::shared_ptr<const QueryOptions> options, Warn warn) {
  const TableInfo facts = facts_of(table, *options);
  if (is_integer(table.dtype))
    return std::make_unique<QueryDigest<ExactSum>>(table, facts, std::move(options), std::move(warn));
  return std::make_unique<QueryDigest<WideSum>>(table, facts, std::move(options), std::move(warn));
}

}  // namespace sumac::ops
