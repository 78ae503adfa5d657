#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "sumac/backend/backend.hpp"

namespace sumac::gpu {

struct EmbeddedHeader {
  const char* name;
  const char* text;
};

/// All that generated source may include.
std::span<const EmbeddedHeader> kernel_headers();

/// Compiled source.
class Module {
 public:
  virtual ~Module() = default;
  /// Queues a kernel. Each has two parameters: the programs' arguments, and a struct from launch.hpp.
  virtual void launch(const char* kernel, i64 blocks, int threads, const void* arguments,
                      const void* parameters) const = 0;
};

/// A back end that runs each step as generated kernels, given a few services of a GPU. This layer needs no toolkit,
/// so the tests run it on an emulator too.
class Device : public Backend {
 public:
  bool is_host() const final { return false; }
  SharingRule sharing_rule() const final;
  std::optional<i64> least_joined_slice() const final;
  Task prepare(const Step& step) final;
  Buffer zeros(std::size_t bytes) final { return filled(bytes, 0); }

  /// Compiles each distinct source once.
  const Module& module_for(const std::string& source);

  Buffer filled(std::size_t bytes, u8 byte);
  Buffer copy_of(const Buffer& buffer);

  virtual void fill(const Buffer& buffer, u8 byte) = 0;
  /// Replaces each i64 with the sum of those before it.
  virtual void exclusive_sum(const Buffer& counts) = 0;
  /// In order, the u64 entries that are not kNobody, each with only the bits of `mask`.
  virtual Buffer compact(const Buffer& entries, u64 mask) = 0;
  /// Takes a u64 key and rank for each pixel, and the ascending indices of some. Gives, in order of key, the first
  /// index of the least rank.
  virtual Buffer least_by_key(const Buffer& keys, const Buffer& ranks, const Buffer& indices) = 0;
  /// Sorts u64 keys. Any u64 `values` move with them, and keep their order among equal keys.
  virtual void sort(const Buffer& keys, const Buffer& values) = 0;

 protected:
  virtual std::unique_ptr<Module> compile(const std::string& source) = 0;

 private:
  struct Compiled {
    std::mutex mutex;
    std::unique_ptr<Module> module;
  };

  std::mutex mutex_;
  std::map<std::string, Compiled> modules_;
};

}  // namespace sumac::gpu
