#include "sumac/io/source.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "sumac/io/descriptor.hpp"
#include "sumac/io/format.hpp"
#include "sumac/io/naming.hpp"
#include "sumac/io/source_builder.hpp"

namespace sumac::io {
namespace {

/// A touch may map all of a block this large.
constexpr i64 kHugePage = 2 << 20;

/// A small file may as well stay resident. Any must if a batch has so many open that descriptors could run out.
bool is_worth_keeping(const Descriptor& file, i64 size) {
  constexpr i64 kSmallFile = 1 << 20;
  return size > kSmallFile && file.get() < sysconf(_SC_OPEN_MAX) / 2;
}

}  // namespace

void Source::copy(i64 offset, std::span<std::byte> into) const {
  if (!file) {
    std::copy_n(bytes.data() + offset, into.size(), into.data());
    return;
  }
  for (i64 done = 0; done < std::ssize(into);) {
    const ssize_t count = pread(file->get(), into.data() + done, into.size() - done, start + offset + done);
    if (count == 0) throw Error("the file became shorter while it was read. Wait until it is complete");
    if (count < 0 && errno != EINTR) fail_to_read();
    done += std::max<ssize_t>(count, 0);
  }
}

Buffer Source::view(i64 offset, std::size_t size) const {
  if (!file) return bytes.slice(offset, size);
  const i64 in_page = (start + offset) % sysconf(_SC_PAGESIZE);
  const auto memory = std::make_shared<Mapping>(*file, start + offset - in_page, in_page + size);
  return {{memory, memory->data() + in_page}, size};
}

void Source::release(std::string_view part) const {
  if (!file) return;
  const i64 offset = start + (part.data() - bytes.as<char>());
  const i64 first = offset / kHugePage * kHugePage;
  const i64 end = std::min(round_up(offset + std::ssize(part), kHugePage), start + std::ssize(text()));
  madvise(bytes.data() - start + first, end - first, MADV_DONTNEED);
}

int Pipe::take() {
  if (std::exchange(is_taken, true)) throw Error("a pipe can be read only once. Save it to a file");
  return descriptor->get();
}

Source mapped_source(const std::shared_ptr<const Descriptor>& file, Band bytes) {
  const auto memory = std::make_shared<Mapping>(*file, 0, bytes.end());
  return {.name = {},
          .path = {},
          .bytes = {{memory, memory->data() + bytes.first}, static_cast<std::size_t>(bytes.count)},
          .file = is_worth_keeping(*file, bytes.count) ? file : nullptr,
          .start = bytes.first};
}

Source rest_of(const std::shared_ptr<const Descriptor>& descriptor, std::string_view ahead, u64 max_memory) {
  struct stat file{};
  if (fstat(descriptor->get(), &file) != 0) fail_to_read();
  const off_t start = lseek(descriptor->get(), 0, SEEK_CUR) - std::ssize(ahead);
  if (S_ISREG(file.st_mode) && start >= 0 && start < file.st_size)
    return mapped_source(descriptor, Band::between(start, file.st_size));

  // Enough for any header, and for the whole of a small image.
  constexpr u64 kLongestStart = 4 << 20;
  const Buffer first = Buffer::allocate(ahead.size() + std::min(kLongestStart, SourceBuilder::memory_for(max_memory)));
  std::size_t size = ahead.copy(first.as<char>(), ahead.size());
  size += read_fully(descriptor->get(), {first.data() + size, first.size() - size});
  Source source{{}, {}, first.slice(0, size)};
  if (size == first.size()) source.pipe = std::make_shared<Pipe>(Pipe{descriptor, max_memory});
  return source;
}

Source open_source(const std::filesystem::path& path, u64 max_memory) {
  const bool is_stdin = path == "-";
  const std::string name = is_stdin ? "stdin" : path.native();
  if (!is_stdin && is_store(path)) return {.name = name, .path = path, .bytes = {}, .is_folder = true};
  return naming(name, [&] {
    const int number = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
    Source source = rest_of(std::make_shared<Descriptor>(number), {}, max_memory);
    if (source.bytes.size() == 0) throw Error("it is empty");
    source.name = name;
    if (!is_stdin) source.path = path;
    return source;
  });
}

Source whole_source(const Source& source) {
  if (!source.pipe) return source;
  std::optional<Source>& whole = source.pipe->whole;
  if (!whole) {
    SourceBuilder builder(source.pipe->max_memory);
    builder.append({source.bytes.data(), source.bytes.size()});
    builder.append_from(source.pipe->take());
    whole = std::move(builder).finish();
    whole->name = source.name;
    whole->path = source.path;
  }
  return *whole;
}

Source load_source(const std::filesystem::path& path, u64 max_memory) {
  const Source source = open_source(path, max_memory);
  return naming(source.name, [&] { return whole_source(source); });
}

}  // namespace sumac::io
