// Ranks within each key: a sort on the GPU where one band is the whole image, and otherwise the host's.
#include <fmt/core.h>

#include "sumac/backend/gpu/kernels/launch.hpp"
#include "sumac/backend/gpu/steps.hpp"
#include "sumac/backend/gpu/tuning.hpp"
#include "sumac/backend/key_order.hpp"

namespace sumac::gpu {
namespace {

class OrderTask {
 public:
  OrderTask(Device& device, const OrderStep& step) : step_(&step), is_packed_(step.code_type() == DType::U32) {
    Source source("order", step.shape);
    source.add_program("Load", step.load, std::array<std::string, 2>{"row", "code"});
    source.add_kernel("list", kThreads, "OrderLaunch", fmt::format("list_codes<{}, Load>", name_of(step.code_type())));
    source.add_kernel("pick", kThreads, "OrderLaunch", fmt::format("pick_codes<{}>", name_of(step.code_type())));
    kernels_ = source.compile(device);
  }

  void operator()(Frame& frame) const {
    const Listed listed = list(frame);
    if (frame.band.count == step_->shape.layers()) return pick(frame, listed);
    KeyOrder& order = *frame.carried([&] { return KeyOrder::start(*step_, frame, kernels_.device()); });
    hand_over(listed, order);
    if (frame.band.end() == step_->shape.layers()) order.finish(frame);
  }

 private:
  /// As in OrderLaunch.
  struct Listed {
    Buffer rows;
    Buffer codes;
  };

  Listed list(const Frame& frame) const {
    Device& device = kernels_.device();
    const Band pixels = step_->shape.pixels_in(frame.band);
    const Buffer count = device.zeros(sizeof(u64));
    const Buffer codes = device.allocate(pixels.count * sizeof(u64));
    const Buffer rows = is_packed_ ? Buffer() : device.allocate(codes.size());
    kernels_.launch("list", divide_up(pixels.count, kThreads), kernels_.bind(frame, step_->shape),
                    OrderLaunch{pixels.first, pixels.count, count.as<u64>(), rows.as<u64>(), codes.as<u64>(), nullptr,
                                nullptr, nullptr});
    const std::size_t bytes = device.download_number(count) * sizeof(u64);
    return {is_packed_ ? rows : rows.slice(0, bytes), codes.slice(0, bytes)};
  }

  void pick(Frame& frame, const Listed& listed) const {
    Device& device = kernels_.device();
    device.sort(listed.codes, listed.rows);
    if (!is_packed_) device.sort(listed.rows, listed.codes);
    const View& counts = frame.slots[step_->counts];
    const Buffer starts = device.zeros(counts.memory.size() + sizeof(i64));
    device.copy(starts.slice(0, counts.memory.size()), counts.memory);
    device.exclusive_sum(starts);
    const Arguments arguments = kernels_.bind(frame, step_->shape);
    for (std::size_t i = 0; i < step_->ranks.size(); ++i) {
      const Buffer found = device.allocate(counts.memory.size());
      kernels_.launch("pick", divide_up(counts.list_rows(), kThreads), arguments,
                      OrderLaunch{0, counts.list_rows(), nullptr, nullptr, listed.codes.as<u64>(), starts.as<i64>(),
                                  frame.slots[step_->ranks[i]].memory.as<i64>(), found.as<u64>()});
      frame.fill(step_->codes[i], found);
    }
  }

  void hand_over(const Listed& listed, KeyOrder& order) const {
    constexpr std::size_t kAtOnce = 1 << 17;
    const std::size_t count = listed.codes.size() / sizeof(u64);
    for (std::size_t done = 0; done < count; done += kAtOnce) {
      std::vector<u32> rows(std::min(kAtOnce, count - done));
      const auto fetch = [&](const Buffer& all) {
        return kernels_.device().download(all.slice(done * sizeof(u64), rows.size() * sizeof(u64)));
      };
      const Buffer codes = fetch(listed.codes);
      if (!is_packed_) {
        std::copy_n(fetch(listed.rows).as<u64>(), rows.size(), rows.begin());
        order.add(rows, codes.data());
        continue;
      }
      const std::vector<u32> low_halves(codes.as<u64>(), codes.as<u64>() + rows.size());
      for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = codes.as<u64>()[i] >> 32U;
      order.add(rows, reinterpret_cast<const std::byte*>(low_halves.data()));
    }
  }

  const OrderStep* step_;
  bool is_packed_;
  Kernels kernels_;
};

}  // namespace

Task prepare_step(Device& device, const OrderStep& step) {
  // A sort takes as much again as the list.
  return {.run = OrderTask(device, step), .pixel_bytes = 2.0 * (step.code_type() == DType::U32 ? 1 : 2) * sizeof(u64)};
}

}  // namespace sumac::gpu
