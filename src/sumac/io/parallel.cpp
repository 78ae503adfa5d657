#include "sumac/io/parallel.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <vector>

#include "sumac/core/shape.hpp"

namespace sumac::io {
namespace {

Band band_at(i64 index, i64 items, i64 band_size) {
  return {index * band_size, std::min(band_size, items - index * band_size)};
}

}  // namespace

int thread_count() {
  return static_cast<int>(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
}

// Both loops are isolated, so that a thread which waits in one does not start on another file of the batch.

void for_each_band(i64 items, i64 band_size, const std::function<void(Band)>& work) {
  const i64 bands = divide_up(items, band_size);
  if (bands == 1) return work({0, items});
  tbb::this_task_arena::isolate(
      [&] { tbb::parallel_for(i64{0}, bands, [&](i64 index) { work(band_at(index, items, band_size)); }); });
}

void encode_in_order(i64 items, i64 band_size, const std::function<void(Band, std::string&)>& encode,
                     const std::function<void(std::string_view)>& emit) {
  const i64 bands = divide_up(items, band_size);
  if (bands == 1) {
    std::string bytes;
    encode({0, items}, bytes);
    return emit(bytes);
  }
  std::vector<std::string> ring(2 * static_cast<std::size_t>(thread_count()));
  i64 next = 0;
  const auto start = [&](tbb::flow_control& flow) {
    if (next == bands) flow.stop();
    return next++;
  };
  const auto fill = [&](i64 index) {
    std::string* bytes = &ring[index % ring.size()];
    encode(band_at(index, items, band_size), *bytes);
    return bytes;
  };
  const auto drain = [&](std::string* bytes) { emit(*bytes); };
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_pipeline(ring.size(),
                           tbb::make_filter<void, i64>(tbb::filter_mode::serial_in_order, start) &
                               tbb::make_filter<i64, std::string*>(tbb::filter_mode::parallel, fill) &
                               tbb::make_filter<std::string*, void>(tbb::filter_mode::serial_in_order, drain));
  });
}

}  // namespace sumac::io
