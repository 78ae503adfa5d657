#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "sumac/backend/gpu/kernels/launch.hpp"
#include "sumac/backend/gpu/source.hpp"
#include "sumac/backend/gpu/steps.hpp"
#include "sumac/backend/gpu/tuning.hpp"

namespace sumac::gpu {
namespace {

constexpr u64 kLowHalf = 0xffffffff;

class PickTask {
 public:
  PickTask(Device& device, const PickStep& step) : step_(&step), items_(pixels_in_flight(step.load.code.size())) {
    one_pass_ =
        step.load.code[step.load.results[2]].type == DType::U32 && static_cast<u64>(step.shape.pixels()) < kLowHalf;
    Source source("pick", step.shape);
    source.add_text("struct Entry {\n  bool takes_part;\n  u64 key;\n  u64 rank;\n};\n");
    source.add_program("Load", step.load, std::array<std::string, 3>{"takes_part", "key", "rank"});
    for (const char* offer :
         one_pass_ ? std::vector{"RankAndIndex", "Candidate"} : std::vector{"Rank", "Index", "Candidate"}) {
      source.add_kernel(offer, kKeyGroups, "PickLaunch",
                        fmt::format("offer_pixels<Entry, Offer::{}, {}, Load>", offer, items_));
    }
    source.add_kernel("bound", kThreads, "PickLaunch", "bound_offers");
    source.add_kernel("move", kThreads, "CountLaunch", "add_first");
    kernels_ = source.compile(device);
  }

  void operator()(Frame& frame) const {
    Device& device = kernels_.device();
    const u64 lowest = *device.download(frame.slots[step_->lowest_key].memory).as<u64>();
    const u64 highest = *device.download(frame.slots[step_->highest_key].memory).as<u64>();
    const Arguments arguments = kernels_.bind(frame, step_->shape);
    const Band pixels = step_->shape.pixels_in(frame.band);
    // An array with a place for each key takes less memory than a sort, up to about one key a pixel.
    const bool is_dense = highest - lowest < static_cast<u64>(std::max<i64>(pixels.count, 1 << 16));
    const Buffer indices = lowest > highest ? device.allocate(0)
                           : is_dense       ? by_array(arguments, pixels, lowest, highest)
                                            : by_sorting(arguments, pixels);
    frame.slots[step_->indices] = View::list(indices);
    const CountLaunch launch{pixels.first, frame.slots[step_->indices].list_rows(), indices.data()};
    if (launch.first > 0 && launch.count > 0)
      kernels_.launch("move", divide_up(launch.count, kThreads), arguments, launch);
  }

 private:
  void offer(const char* kernel, const Arguments& arguments, const PickLaunch& launch) const {
    kernels_.launch(kernel, divide_up(launch.pixels - launch.begin, i64{kKeyGroups} * items_), arguments, launch);
  }

  Buffer by_array(const Arguments& arguments, Band pixels, u64 lowest, u64 highest) const {
    Device& device = kernels_.device();
    const u64 keys = highest - lowest + 1;
    const std::size_t bytes = keys * sizeof(u64);
    const Buffer indices = device.filled(bytes, 0xff);
    const Buffer ranks = one_pass_ ? Buffer{} : device.filled(bytes, 0xff);
    const Buffer bounds = device.allocate(kKeyGroups * sizeof(u32));
    const auto shift = static_cast<u32>(std::bit_width((keys - 1) / kKeyGroups));
    PickLaunch launch{pixels.first, 0, lowest, nullptr, ranks.as<u64>(), indices.as<u64>(), 0, nullptr, shift, keys};
    for (i64 end = std::max(kFirstOffers, kFirstOffersForKey * static_cast<i64>(keys));; end *= kOffersGrowth) {
      launch.begin = std::exchange(launch.pixels, 2 * end < pixels.count ? end : pixels.count);
      offer(one_pass_ ? "RankAndIndex" : "Rank", arguments, launch);
      if (launch.pixels == pixels.count) break;
      launch.bounds = bounds.as<u32>();
      kernels_.launch("bound", kKeyGroups, arguments, launch);
    }
    launch.begin = 0;
    if (!one_pass_) offer("Index", arguments, launch);
    return device.compact(indices, one_pass_ ? kLowHalf : kNobody);
  }

  Buffer by_sorting(const Arguments& arguments, Band pixels) const {
    Device& device = kernels_.device();
    const std::size_t bytes = pixels.count * sizeof(u64);
    const Buffer keys = device.allocate(bytes);
    const Buffer ranks = device.allocate(bytes);
    Buffer indices = device.allocate(bytes);
    offer("Candidate", arguments,
          {pixels.first, pixels.count, 0, keys.as<u64>(), ranks.as<u64>(), indices.as<u64>(), 0, nullptr, 0, 0});
    indices = device.compact(indices, kNobody);
    return device.least_by_key(keys, ranks, indices);
  }

  const PickStep* step_;
  int items_;
  bool one_pass_ = false;
  Kernels kernels_;
};

}  // namespace

Task prepare_step(Device& device, const PickStep& step) {
  // A sort takes three arrays, the sorted keys, and as much again for its own work.
  return {.run = PickTask(device, step), .fixed_bytes = 1 << 21, .pixel_bytes = 7 * sizeof(u64)};
}

}  // namespace sumac::gpu
