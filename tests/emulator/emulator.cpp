#include "emulator/emulator.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <numeric>

#include "emulator/threads.hpp"
#include "sumac/backend/cuda/compiler.hpp"
#include "sumac/backend/gpu/device.hpp"
#include "sumac/backend/gpu/kernels/launch.hpp"
#include "sumac/core/error.hpp"
#include "support/environment.hpp"

namespace sumac::test {
namespace {

namespace fs = std::filesystem;

std::span<u64> words_of(const Buffer& buffer) { return {buffer.as<u64>(), buffer.size() / sizeof(u64)}; }

class HostModule final : public gpu::Module {
 public:
  explicit HostModule(const fs::path& path) : library_(dlopen(path.c_str(), RTLD_NOW)) {
    if (library_ == nullptr) throw Error("{}", dlerror());
  }

  void launch(const char* kernel, i64 blocks, int threads, const void* arguments,
              const void* parameters) const override {
    const auto function = reinterpret_cast<emulator::Kernel>(dlsym(library_, kernel));
    if (function == nullptr) throw Error("there is no kernel {}", kernel);
    emulator::run_grid(function, static_cast<unsigned>(blocks), threads, arguments, parameters);
  }

 private:
  void* library_;
};

class Emulator final : public gpu::Device {
 public:
  std::string name() const override { return "emulator"; }

  /// Each buffer ends at a page that cannot be touched.
  Buffer allocate(std::size_t bytes) override {
    const auto page = static_cast<std::size_t>(getpagesize());
    const std::size_t usable = (bytes / page + 1) * page;
    void* const mapped = mmap(nullptr, usable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED || mprotect(mapped, usable, PROT_READ | PROT_WRITE) != 0) throw Error("cannot map memory");
    std::memset(mapped, 0xa5, usable);
    const Buffer whole({mapped, [=](void* start) { munmap(start, usable + page); }}, usable);
    return whole.slice((usable - bytes) / 16 * 16, bytes);
  }
  void upload_into(const Buffer& to, const Buffer& host) override { copy(to, host); }
  Buffer download(const Buffer& device) override { return device; }
  void finish() override {}

  void fill(const Buffer& buffer, u8 byte) override { std::memset(buffer.data(), byte, buffer.size()); }
  void copy(const Buffer& to, const Buffer& from) override { std::copy_n(from.data(), to.size(), to.data()); }
  void exclusive_sum(const Buffer& counts) override {
    const std::span<u64> all = words_of(counts);
    std::exclusive_scan(all.begin(), all.end(), all.begin(), u64{0});
  }
  Buffer compact(const Buffer& entries, u64 mask) override {
    std::vector<u64> kept;
    for (const u64 entry : words_of(entries)) {
      if (entry != gpu::kNobody) kept.push_back(entry & mask);
    }
    return buffer_of(kept);
  }
  Buffer least_by_key(const Buffer& keys, const Buffer& ranks, const Buffer& indices) override {
    std::vector<u64> order(words_of(indices).begin(), words_of(indices).end());
    std::ranges::sort(order, {}, [&](u64 i) { return std::tuple(words_of(keys)[i], words_of(ranks)[i], i); });
    order.erase(std::ranges::unique(order, {}, [&](u64 i) { return words_of(keys)[i]; }).begin(), order.end());
    return buffer_of(order);
  }
  void sort(const Buffer& keys, const Buffer& values) override {
    std::multimap<u64, u64> pairs;
    for (std::size_t i = 0; i < words_of(keys).size(); ++i)
      pairs.emplace(words_of(keys)[i], values.size() > 0 ? words_of(values)[i] : 0);
    for (std::size_t i = 0; const auto& [key, value] : pairs) {
      words_of(keys)[i] = key;
      if (values.size() > 0) words_of(values)[i] = value;
      ++i;
    }
  }
  Buffer sequence(i64 first, i64 count) override {
    std::vector<u64> numbers(count);
    std::iota(numbers.begin(), numbers.end(), static_cast<u64>(first));
    return buffer_of(numbers);
  }

 private:
  Buffer buffer_of(const std::vector<u64>& words) {
    Buffer buffer = allocate(words.size() * sizeof(u64));
    std::ranges::copy(words, buffer.as<u64>());
    return buffer;
  }

  std::unique_ptr<gpu::Module> compile(const std::string& source) override {
    std::string key = source;
    for (const gpu::EmbeddedHeader& header : gpu::kernel_headers()) key += header.text;
    const fs::path kept = fs::path(SUMAC_EMULATOR_DIR) / fmt::format("{:016x}.so", std::hash<std::string>{}(key));
    if (fs::exists(kept)) return std::make_unique<HostModule>(kept);

#ifdef SUMAC_HAS_CUDA
    cuda::compile_kernels(source, 90);
#else
    report_skip("compiling the kernels with NVRTC: this build has no CUDA");
#endif
    const std::string draft = fmt::format("{}.{}", kept.string(), getpid());
    std::ofstream(draft + ".cpp") << source;
    // Reading the standard libraries would be a third of the time, and this program has them loaded.
    const std::string command = fmt::format(
        "'{0}' -std=c++20 -w -shared -fPIC -ffp-contract=off -fsanitize=alignment,bounds "
        "-fsanitize-undefined-trap-on-error "
        "-fno-gnu-unique -I'{1}/src' -I'{1}/tests' -include emulator/shim.hpp '{2}.cpp' -o '{2}' -nodefaultlibs -lgcc",
        SUMAC_HOST_COMPILER, SUMAC_SOURCE_DIR, draft);
    if (std::system(command.c_str()) != 0) throw Error("cannot compile {}.cpp", draft);
    fs::rename(draft + ".cpp", fs::path(kept).replace_extension("cpp"));
    fs::rename(draft, kept);
    return std::make_unique<HostModule>(kept);
  }
};

}  // namespace

std::unique_ptr<Backend> make_emulator() { return std::make_unique<Emulator>(); }

}  // namespace sumac::test
