#include "sumac/backend/cpu/backend.hpp"

#include <cstring>
#include <numeric>

#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/tuning.hpp"

namespace sumac::cpu {
namespace {

class CpuBackend final : public Backend {
 public:
  std::string name() const override { return "cpu"; }
  bool is_host() const override { return true; }
  std::optional<i64> least_joined_slice() const override { return kLargeSlice; }

  Buffer allocate(std::size_t bytes) override { return Buffer::allocate(bytes); }
  Buffer zeros(std::size_t bytes) override {
    Buffer buffer = allocate(bytes);
    std::memset(buffer.data(), 0, bytes);
    return buffer;
  }
  void copy(const Buffer& to, const Buffer& from) override {
    parallel_ranges(static_cast<i64>(to.size()), kCopiedBytes,
                    [&](i64 begin, i64 end) { std::memcpy(to.data() + begin, from.data() + begin, end - begin); });
  }
  void upload_into(const Buffer& to, const Buffer& host) override { copy(to, host); }
  Buffer download(const Buffer& device) override { return device; }
  Buffer sequence(i64 first, i64 count) override {
    Buffer numbers = allocate(count * sizeof(i64));
    std::iota(numbers.as<u64>(), numbers.as<u64>() + count, static_cast<u64>(first));
    return numbers;
  }
  void finish() override {}

  Task prepare(const Step& step) override {
    return std::visit([this](const auto& kind) { return this->task_of(kind); }, step);
  }

 private:
  Task task_of(const auto& step) {
    if constexpr (requires { task_for(step, *this); })
      return task_for(step, *this);
    else
      return task_for(step);
  }
};

}  // namespace

std::unique_ptr<Backend> make_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace sumac::cpu
