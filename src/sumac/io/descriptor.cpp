#include "sumac/io/descriptor.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>

#include "sumac/core/error.hpp"
#include "sumac/io/system_calls.hpp"

namespace sumac::io {
namespace {

void* checked(void* address) {
  if (address == MAP_FAILED) fail_to_read();
  return address;
}

}  // namespace

void fail_to_read() { throw Error("cannot read: {}", std::generic_category().message(errno)); }

std::optional<std::string> failure_of_mapping(const void* address) {
  const auto wanted = reinterpret_cast<std::uintptr_t>(address);
  std::ifstream mappings("/proc/self/maps");
  for (std::string line; std::getline(mappings, line);) {
    std::uintptr_t first = 0;
    std::uintptr_t end = 0;
    char dash = 0;
    std::istringstream(line) >> std::hex >> first >> dash >> end;
    const std::size_t path = line.find('/');
    if (wanted < first || wanted >= end || path == std::string::npos) continue;
    return line.substr(path) +
           ": the file became shorter while it was read, or its disk failed. Wait until it is complete";
  }
  return std::nullopt;
}

std::size_t read_some(int descriptor, std::span<std::byte> bytes) {
  for (;;) {
    const ssize_t count = read(descriptor, bytes.data(), bytes.size());
    if (count >= 0) return count;
    if (!may_try_again(descriptor, POLLIN)) fail_to_read();
  }
}

std::size_t read_fully(int descriptor, std::span<std::byte> bytes) {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const std::size_t count = read_some(descriptor, bytes.subspan(done));
    if (count == 0) break;
    done += count;
  }
  return done;
}

Descriptor::Descriptor(int number) : number_(number) {
  if (number < 0) fail_to_read();
}

Descriptor::~Descriptor() { close(number_); }

Mapping::Mapping(std::size_t size)
    : address_(
          checked(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
      size_(size) {
  madvise(address_, size_, MADV_HUGEPAGE);
}

Mapping::Mapping(const Descriptor& file, i64 offset, std::size_t size)
    : address_(checked(mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), offset))), size_(size) {}

Mapping::~Mapping() { munmap(address_, size_); }

void Mapping::resize(std::size_t size) {
  address_ = checked(mremap(address_, size_, size, MREMAP_MAYMOVE));
  size_ = size;
}

}  // namespace sumac::io
