#pragma once

#include <algorithm>
#include <any>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "sumac/core/buffer.hpp"
#include "sumac/plan/plan.hpp"

namespace sumac {

/// Some layers of a plane, or a list, in a back end's memory.
struct View {
  /// Nothing outside it may be read or written.
  Buffer memory;
  /// Where a margin wraps, they go on before 0 and past the last layer with copies from the other end.
  Band layers = {};
  /// Where the plane's first pixel would be. So steps address any band as they would the whole plane.
  std::byte* origin = nullptr;
  /// The samples from one pixel to the next on each axis, for the slots that the plan calls strided.
  Triple strides = {};

  /// `memory` holds just these layers.
  static View dense(Buffer memory, Band layers, i64 layer_bytes) {
    const std::intptr_t origin = reinterpret_cast<std::intptr_t>(memory.data()) - layers.first * layer_bytes;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the origin may lie outside any object.
    return {std::move(memory), layers, reinterpret_cast<std::byte*>(origin)};
  }
  static View list(Buffer values) { return dense(std::move(values), {0, 1}, 0); }

  Buffer part(Band band, i64 layer_bytes) const {
    return memory.slice((band.first - layers.first) * layer_bytes, band.count * layer_bytes);
  }
  i64 list_rows() const { return static_cast<i64>(memory.size() / sizeof(i64)); }
};

/// One band's work for one step. All its memory is the back end's.
struct Frame {
  /// Those that the step's flow reads hold the band and its margins, and those that it writes have room for the band.
  std::vector<View> slots;
  /// One u64 for each tally in the plan.
  Buffer tallies;
  Band band = {};
  /// The step's own, from its first band to its last.
  std::any* carry = nullptr;
  /// How much of the host's memory a carry that grows with the samples may take.
  u64 spare_bytes = std::numeric_limits<u64>::max();

  /// Gives a list or a number to a slot, unless that is kNoSlot.
  void fill(Slot slot, Buffer values) {
    if (slot != kNoSlot) slots[slot] = View::list(std::move(values));
  }

  /// The carry, which `make` gives the first time.
  template <class Make>
  auto& carried(const Make& make) const {
    if (!carry->has_value()) *carry = make();
    return std::any_cast<decltype(make())&>(*carry);
  }
};

/// A step that is ready to run.
struct Task {
  /// Several threads may call it at once, each with a frame of its own.
  std::function<void(Frame&)> run;
  /// Bands begin at multiples of this many layers, counted from where the step starts.
  i64 grain = 1;
  /// Fewer layers in a band leave the device idle, or are mostly margin.
  i64 liked_layers = 1;
  /// The most memory that it takes while it runs: so much, and more for each pixel of the band.
  f64 fixed_bytes = 0;
  f64 pixel_bytes = 0;
  /// And from one band to the next.
  f64 carried_bytes = 0;
};

/// A device. Any thread may call it. Work may be queued: that of one thread happens in order, and has finished when
/// download() or finish() returns to that thread.
class Backend {
 public:
  /// The origin of a dense view must lie on this boundary unless the memory is the host's.
  static constexpr i64 kAlignment = 16;

  virtual ~Backend() = default;

  /// "cpu" or "cuda:0".
  virtual std::string name() const = 0;
  /// Whether its memory is the host's, so that nothing need be moved.
  virtual bool is_host() const = 0;
  /// If not: how much of its own is free.
  virtual u64 free_bytes() { return std::numeric_limits<u64>::max(); }
  virtual SharingRule sharing_rule() const { return nullptr; }
  /// As in PlanOptions.
  virtual std::optional<i64> least_joined_slice() const { return {}; }

  virtual Buffer allocate(std::size_t bytes) = 0;
  virtual Buffer zeros(std::size_t bytes) = 0;
  /// Both fill `to`. What upload_into() has written is ready for every thread.
  virtual void copy(const Buffer& to, const Buffer& from) = 0;
  virtual void upload_into(const Buffer& to, const Buffer& host) = 0;
  /// These may return the same bytes, not a copy.
  virtual Buffer download(const Buffer& device) = 0;
  Buffer upload(const Buffer& host) {
    if (is_host()) return host;
    Buffer device = allocate(host.size());
    upload_into(device, host);
    return device;
  }
  /// The i64 from `first` on, one after another.
  virtual Buffer sequence(i64 first, i64 count) = 0;
  /// The first sample of a plane or list of 64 bits.
  i64 download_number(const Buffer& device) { return *download(device.slice(0, sizeof(i64))).as<i64>(); }
  Buffer upload_words(std::span<const u64> words) {
    const Buffer host = Buffer::allocate(words.size_bytes());
    std::ranges::copy(words, host.as<u64>());
    return upload(host);
  }
  virtual void finish() = 0;

  /// Does all that need not be repeated for each run, such as compiling. The step outlives the task.
  virtual Task prepare(const Step& step) = 0;
};

}  // namespace sumac
