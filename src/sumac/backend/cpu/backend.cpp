#include "sumac/backend/cpu/backend.hpp"

#include <cstring>

#include "sumac/backend/cpu/steps.hpp"

namespace sumac::cpu {
namespace {

class CpuBackend final : public Backend {
 public:
  std::string name() const override { return "cpu"; }

  Buffer allocate(std::size_t bytes) override { return Buffer::allocate(bytes); }
  Buffer zeros(std::size_t bytes) override {
    Buffer buffer = allocate(bytes);
    std::memset(buffer.data(), 0, bytes);
    return buffer;
  }
  Buffer upload(const Buffer& host) override { return host; }
  Buffer download(const Buffer& device) override { return device; }
  void finish() override {}

  Task prepare(const Step& step) override {
    return std::visit([](const auto& kind) { return task_for(kind); }, step);
  }
};

}  // namespace

std::unique_ptr<Backend> make_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace sumac::cpu
