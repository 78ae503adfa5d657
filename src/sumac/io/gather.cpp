// Copies a box of an array into planes, a cache's worth at a time.
#include <algorithm>
#include <array>
#include <cstdlib>

#include "sumac/io/layout.hpp"
#include "sumac/io/sample_loops.hpp"

namespace sumac::io {
namespace {

/// To fetch this many bytes for nothing costs less than to fetch twice.
constexpr i64 kLongestGap = 4096;

/// Channels that are fetched together.
class ChannelGroup {
 public:
  ChannelGroup(const Layout& layout, Planes planes, std::span<const std::size_t> channels)
      : big_endian_(layout.big_endian), first_(layout.field(channels.front()).offset) {
    for (const std::size_t channel : channels) {
      const auto [offset, dtype] = layout.field(channel);
      const auto size = static_cast<i64>(size_of(dtype));
      is_packed_ &= offset - first_ == bytes_ && (members_.empty() || size == members_.front().size);
      members_.push_back({offset - first_, size, planes[channel]});
      bytes_ = offset - first_ + size;
    }
  }

  /// Their part of a pixel.
  Band bytes() const { return {first_, bytes_}; }
  bool is_single() const { return members_.size() == 1; }
  std::byte* first_plane_at(i64 pixel) const { return members_.front().plane + pixel * members_.front().size; }

  /// Fills a run of the planes from pixels that lie `step` apart.
  void fill(Band run, const std::byte* pixels, i64 step) const {
    const bool splits = is_packed_ && step == bytes_ && !is_single();
    if (splits) {
      thread_local std::vector<std::byte*> runs;
      runs.clear();
      for (const Member& member : members_) runs.push_back(member.plane + run.first * member.size);
      split_pixels(pixels, runs, run.count, members_.front().size);
    }
    for (const auto& [offset, size, plane] : members_) {
      if (!splits) copy_samples(pixels + offset, step, plane + run.first * size, size, run.count, size);
    }
    make_native(run);
  }

  void make_native(Band run) const {
    if (!big_endian_) return;
    for (const Member& member : members_) swap_bytes(member.plane + run.first * member.size, run.count, member.size);
  }

 private:
  struct Member {
    i64 offset;
    i64 size;
    std::byte* plane;
  };

  bool big_endian_;
  i64 first_;
  i64 bytes_ = 0;
  bool is_packed_ = true;
  std::vector<Member> members_;
};

/// One group if the channels lie within a pixel, and otherwise one for each.
std::vector<ChannelGroup> group_channels(const Layout& layout, const Shape& shape, Planes planes) {
  ChannelList wanted;
  for (std::size_t channel = 0; channel < planes.size(); ++channel) {
    if (planes[channel] != nullptr) wanted.push_back(channel);
  }
  const ChannelGroup all(layout, planes, wanted);
  bool interleaved = layout.channel_step >= 0 && layout.channel_step <= kLongestGap &&
                     all.bytes().count <= static_cast<i64>(kGatherBytes / 2);
  for (int axis = 0; axis < 3; ++axis)
    interleaved &= shape[axis] == 1 || all.bytes().count <= std::abs(layout.steps[axis]);
  if (interleaved) return {all};
  std::vector<ChannelGroup> groups;
  groups.reserve(wanted.size());
  for (const std::size_t& channel : wanted) groups.emplace_back(layout, planes, std::span(&channel, 1));
  return groups;
}

/// How a box is cut into pieces, and how a piece lies in memory once it is fetched.
struct Tiling {
  Triple lengths{1, 1, 1};
  Triple pitches{};
  /// The axes that one fetch covers. Along the others there is a fetch for each step.
  std::array<bool, 3> joined{};
  i64 bytes = 0;

  Tiling(const Triple& steps, const Shape& shape, i64 pixel_bytes) : bytes(pixel_bytes) {
    std::array order = {0, 1, 2};
    std::ranges::sort(order, {}, [&](int axis) { return std::pair(std::abs(steps[axis]), axis); });
    // A piece of a transposed array is several columns wide, so that it fills whole cache lines of the planes.
    constexpr i64 kColumns = 64;
    constexpr i64 kColumnBytes = 8 << 10;
    constexpr i64 kCacheLine = 64;
    const auto is_faster = [&](int axis) { return shape[axis] > 1 && std::abs(steps[axis]) < std::abs(steps[0]); };
    const bool transposed = shape.width > 1 && (is_faster(1) || is_faster(2));
    i64 room = transposed ? kColumnBytes : items_in_band(1);
    bool joins = true;
    bool is_cut = false;
    for (const int axis : order) {
      const bool across = transposed && axis == 0;
      if (shape[axis] == 1 || (is_cut && !across)) continue;
      if (across) room *= kColumns;
      joined[axis] = joins = joins && std::abs(steps[axis]) - bytes <= kLongestGap;
      pitches[axis] = joins ? steps[axis] : bytes + (across ? kCacheLine : 0);
      lengths[axis] = std::clamp<i64>(room / std::max<i64>(std::abs(pitches[axis]), 1), 1, shape[axis]);
      bytes += (lengths[axis] - 1) * std::abs(pitches[axis]);
      is_cut |= lengths[axis] < shape[axis];
    }
  }
};

class Gathering {
 public:
  Gathering(const Layout& layout, const Box& box, Planes planes)
      : layout_(layout),
        box_(box),
        groups_(group_channels(layout, box.shape, planes)),
        tiling_(layout.steps, box.shape, widest_group()) {}

  i64 pieces() const { return std::ssize(groups_) * pieces_along(0) * pieces_along(1) * pieces_along(2); }

  void copy(i64 index, const std::byte* array) const {
    const Piece piece = piece_at(index);
    fill(piece, array + piece.offset, layout_.steps);
  }

  void copy(i64 index, const Fetch& fetch) const {
    const Piece piece = piece_at(index);
    Triple fetches = piece.lengths;
    i64 size = piece.group->bytes().count;
    i64 behind = 0;  // How far negative steps reach before the first pixel.
    for (int axis = 0; axis < 3; ++axis) {
      if (!tiling_.joined[axis]) continue;
      const i64 reach = (std::exchange(fetches[axis], 1) - 1) * layout_.steps[axis];
      size += std::abs(reach);
      behind += std::max<i64>(-reach, 0);
    }
    const bool in_place = lies_as_plane(piece);
    thread_local std::vector<std::byte> scratch;
    if (!in_place && std::ssize(scratch) < tiling_.bytes) scratch.resize(tiling_.bytes);
    std::byte* fetched = in_place ? piece.group->first_plane_at(piece.first_pixel) : scratch.data();
    for (i64 z = 0; z < fetches[2]; ++z) {
      for (i64 y = 0; y < fetches[1]; ++y) {
        for (i64 x = 0; x < fetches[0]; ++x) {
          fetch(piece.offset - behind + distance(layout_.steps, x, y, z),
                std::span(fetched + distance(tiling_.pitches, x, y, z), size));
        }
      }
    }
    if (!in_place) return fill(piece, fetched + behind, tiling_.pitches);
    piece.group->make_native({piece.first_pixel, piece.lengths[0] * piece.lengths[1] * piece.lengths[2]});
  }

 private:
  struct Piece {
    const ChannelGroup* group;
    Triple lengths;
    /// Of its first pixel, in the array and in the planes.
    i64 offset;
    i64 first_pixel;
  };

  static i64 distance(const Triple& steps, i64 x, i64 y, i64 z) { return x * steps[0] + y * steps[1] + z * steps[2]; }

  i64 widest_group() const {
    return std::ranges::max(groups_, {}, [](const ChannelGroup& group) { return group.bytes().count; }).bytes().count;
  }
  i64 pieces_along(int axis) const { return divide_up(box_.shape[axis], tiling_.lengths[axis]); }
  Triple plane_steps() const { return {1, box_.shape.width, box_.shape.width * box_.shape.height}; }

  Piece piece_at(i64 index) const {
    Piece piece{nullptr, {}, layout_.offset_of(box_.corner), 0};
    for (int axis = 0; axis < 3; ++axis) {
      const i64 first = index % pieces_along(axis) * tiling_.lengths[axis];
      index /= pieces_along(axis);
      piece.lengths[axis] = std::min(tiling_.lengths[axis], box_.shape[axis] - first);
      piece.offset += first * layout_.steps[axis];
      piece.first_pixel += first * plane_steps()[axis];
    }
    piece.group = &groups_[index];
    piece.offset += piece.group->bytes().first;
    return piece;
  }

  /// Whether the piece, as it is fetched, is one run of its plane.
  bool lies_as_plane(const Piece& piece) const {
    i64 pixels = 1;
    for (int axis = 0; axis < 3; pixels *= piece.lengths[axis++]) {
      if (piece.lengths[axis] == 1) continue;
      if (plane_steps()[axis] != pixels || tiling_.pitches[axis] != pixels * piece.group->bytes().count) return false;
    }
    return piece.group->is_single();
  }

  void fill(const Piece& piece, const std::byte* pixels, const Triple& steps) const {
    for (i64 z = 0; z < piece.lengths[2]; ++z) {
      for (i64 y = 0; y < piece.lengths[1]; ++y) {
        piece.group->fill({piece.first_pixel + distance(plane_steps(), 0, y, z), piece.lengths[0]},
                          pixels + distance(steps, 0, y, z), steps[0]);
      }
    }
  }

  const Layout& layout_;
  Box box_;
  std::vector<ChannelGroup> groups_;
  Tiling tiling_;
};

}  // namespace

void gather(const std::byte* array, const Layout& layout, const Box& box, Planes planes) {
  const Gathering gathering(layout, box, planes);
  for_each_band(gathering.pieces(), 1, [&](Band piece) { gathering.copy(piece.first, array); });
}

void gather(const Fetch& fetch, const Layout& layout, const Box& box, Planes planes) {
  const Gathering gathering(layout, box, planes);
  for_each_band(gathering.pieces(), 1, [&](Band piece) { gathering.copy(piece.first, fetch); });
}

void gather_in_order(const Fetch& fetch, const Layout& layout, const Box& box, Planes planes) {
  const Gathering gathering(layout, box, planes);
  for (i64 piece = 0; piece < gathering.pieces(); ++piece) gathering.copy(piece, fetch);
}

}  // namespace sumac::io
