#include "sumac/backend/cuda/compiler.hpp"

#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <climits>
#include <memory>
#include <vector>

#include "sumac/backend/cuda/runtime.hpp"
#include "sumac/backend/gpu/device.hpp"
#include "sumac/core/error.hpp"

namespace sumac::cuda {
namespace {

/// Without contraction the GPU rounds every operation as the CPU does.
constexpr std::array kOptions = {"--std=c++20", "--fmad=false", "--device-as-default-execution-space"};

void* open_nvrtc() {
  void* library = dlopen(SUMAC_NVRTC_FILE, RTLD_LAZY);
  if (library == nullptr) library = dlopen(SUMAC_CUDA_LIBRARY_DIR "/" SUMAC_NVRTC_FILE, RTLD_LAZY);
  if (library == nullptr)
    throw DeviceError("cannot load {}, which compiles the GPU's kernels (is the CUDA Toolkit on LD_LIBRARY_PATH?)",
                      SUMAC_NVRTC_FILE);
  // NVRTC asks the loader for its other half by name, and so finds the one beside it only if that is open already.
  int major = 0;
  int minor = 0;
  SUMAC_FUNCTION_IN(library, nvrtcVersion)(&major, &minor);
  if (std::array<char, PATH_MAX> folder{}; dlinfo(library, RTLD_DI_ORIGIN, folder.data()) == 0)
    dlopen(fmt::format("{}/libnvrtc-builtins.so.{}.{}", folder.data(), major, minor).c_str(), RTLD_LAZY);
  return library;
}

struct Nvrtc {
  void* library = open_nvrtc();
  decltype(&nvrtcCreateProgram) create = SUMAC_FUNCTION_IN(library, nvrtcCreateProgram);
  decltype(&nvrtcDestroyProgram) destroy = SUMAC_FUNCTION_IN(library, nvrtcDestroyProgram);
  decltype(&nvrtcCompileProgram) compile = SUMAC_FUNCTION_IN(library, nvrtcCompileProgram);
  decltype(&nvrtcGetProgramLogSize) log_size = SUMAC_FUNCTION_IN(library, nvrtcGetProgramLogSize);
  decltype(&nvrtcGetProgramLog) log = SUMAC_FUNCTION_IN(library, nvrtcGetProgramLog);
  decltype(&nvrtcGetCUBINSize) cubin_size = SUMAC_FUNCTION_IN(library, nvrtcGetCUBINSize);
  decltype(&nvrtcGetCUBIN) cubin = SUMAC_FUNCTION_IN(library, nvrtcGetCUBIN);
  decltype(&nvrtcGetPTXSize) ptx_size = SUMAC_FUNCTION_IN(library, nvrtcGetPTXSize);
  decltype(&nvrtcGetPTX) ptx = SUMAC_FUNCTION_IN(library, nvrtcGetPTX);
  decltype(&nvrtcGetNumSupportedArchs) count_targets = SUMAC_FUNCTION_IN(library, nvrtcGetNumSupportedArchs);
  decltype(&nvrtcGetSupportedArchs) list_targets = SUMAC_FUNCTION_IN(library, nvrtcGetSupportedArchs);
  decltype(&nvrtcGetErrorString) describe = SUMAC_FUNCTION_IN(library, nvrtcGetErrorString);

  void check(nvrtcResult result, const std::string& detail = "") const {
    if (result != NVRTC_SUCCESS)
      throw DeviceError("cannot compile a kernel for the GPU: {}\n{}", describe(result), detail);
  }

  /// The newest architecture that it knows, up to this one.
  int target_for(int architecture) const {
    int count = 0;
    check(count_targets(&count));
    std::vector<int> ascending(count);
    check(list_targets(ascending.data()));
    const auto newer = std::ranges::upper_bound(ascending, architecture);
    if (newer == ascending.begin()) {
      throw DeviceError(
          "the GPU's compute capability {}.{} is too old for {}, and needs a sumac built with an older CUDA",
          architecture / 10, architecture % 10, SUMAC_NVRTC_FILE);
    }
    return *(newer - 1);
  }

  template <class Size, class Fetch>
  std::string fetch(nvrtcProgram program, Size size_of_text, Fetch text_of) const {
    std::size_t size = 0;
    check(size_of_text(program, &size));
    std::string text(size, '\0');
    check(text_of(program, text.data()));
    return text;
  }
};

}  // namespace

std::string compile_kernels(const std::string& source, int architecture) {
  static const Nvrtc nvrtc;
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const gpu::EmbeddedHeader& header : gpu::kernel_headers()) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  nvrtcProgram program = nullptr;
  nvrtc.check(
      nvrtc.create(&program, source.c_str(), "step.cu", static_cast<int>(names.size()), texts.data(), names.data()));
  const std::unique_ptr<nvrtcProgram, decltype(nvrtc.destroy)> owner(&program, nvrtc.destroy);

  const int known = nvrtc.target_for(architecture);
  const std::string target = fmt::format("--gpu-architecture={}_{}", known == architecture ? "sm" : "compute", known);
  std::vector<const char*> options(kOptions.begin(), kOptions.end());
  options.push_back(target.c_str());
  const nvrtcResult result = nvrtc.compile(program, static_cast<int>(options.size()), options.data());
  nvrtc.check(result, nvrtc.fetch(program, nvrtc.log_size, nvrtc.log));
  return known == architecture ? nvrtc.fetch(program, nvrtc.cubin_size, nvrtc.cubin)
                               : nvrtc.fetch(program, nvrtc.ptx_size, nvrtc.ptx);
}

std::string compilation_key(const std::string& source, int architecture) {
  std::string key = fmt::format("CUDA {} sm_{}", CUDART_VERSION, architecture);
  for (const char* option : kOptions) key += fmt::format(" {}", option);
  for (const gpu::EmbeddedHeader& header : gpu::kernel_headers()) {
    key += fmt::format(" {:x}", std::hash<std::string_view>{}(header.text));
  }
  return key + '\n' + source;
}

}  // namespace sumac::cuda
