#include "sumac/io/source.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "sumac/core/memory_limit.hpp"
#include "sumac/io/naming.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

[[noreturn]] void fail_to_read() { throw Error("cannot read: {}", std::generic_category().message(errno)); }

[[noreturn]] void fail_to_hold(u64 max_memory) {
  throw Error("it needs over {} of memory, more than --max-memory allows", bytes_text(static_cast<f64>(max_memory)));
}

/// Zero only at the end.
std::size_t read_some(int descriptor, void* bytes, std::size_t size) {
  for (;;) {
    const ssize_t count = read(descriptor, bytes, size);
    if (count >= 0) return count;
    if (errno != EINTR) fail_to_read();
  }
}

/// Less than `size` only at the end.
std::size_t read_fully(int descriptor, std::byte* bytes, std::size_t size) {
  std::size_t done = 0;
  while (done < size) {
    const std::size_t count = read_some(descriptor, bytes + done, size - done);
    if (count == 0) break;
    done += count;
  }
  return done;
}

/// Owns what mmap() returned.
class Mapping {
 public:
  Mapping(std::size_t size, int protection, int flags, int descriptor)
      : address_(mmap(nullptr, size, protection, flags, descriptor, 0)), size_(size) {
    if (address_ == MAP_FAILED) fail_to_read();
  }
  ~Mapping() { munmap(address_, size_); }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  /// Moves page tables, not bytes.
  void resize(std::size_t size) {
    void* moved = mremap(address_, size_, size, MREMAP_MAYMOVE);
    if (moved == MAP_FAILED) fail_to_read();
    address_ = moved;
    size_ = size;
  }

  std::byte* data() const { return static_cast<std::byte*>(address_); }
  std::size_t size() const { return size_; }

 private:
  void* address_;
  std::size_t size_;
};

Buffer read_stream(int descriptor, std::string_view ahead, u64 max_memory) {
  constexpr std::size_t kPage = 4096;
  constexpr std::size_t kFirstSize = std::size_t{1} << 20U;
  const auto memory = std::make_shared<Mapping>(std::max(kFirstSize, 2 * ahead.size()), PROT_READ | PROT_WRITE,
                                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
  madvise(memory->data(), memory->size(), MADV_HUGEPAGE);
  std::size_t size = ahead.copy(reinterpret_cast<char*>(memory->data()), ahead.size());
  for (;;) {
    size += read_fully(descriptor, memory->data() + size, memory->size() - size);
    if (size > max_memory) fail_to_hold(max_memory);
    if (size < memory->size()) return {{memory, memory->data()}, size};
    memory->resize(size + std::min<u64>(size, std::max<u64>(max_memory - size, kPage)));
  }
}

/// All that is left in `descriptor`, after the bytes already read from it.
Buffer read_rest(int descriptor, std::string_view ahead, u64 max_memory) {
  struct stat file{};
  if (fstat(descriptor, &file) != 0) fail_to_read();
  const off_t start = lseek(descriptor, 0, SEEK_CUR) - std::ssize(ahead);
  if (!S_ISREG(file.st_mode) || start < 0 || start >= file.st_size) return read_stream(descriptor, ahead, max_memory);
  const auto memory = std::make_shared<Mapping>(file.st_size, PROT_READ, MAP_PRIVATE, descriptor);
  return {{memory, memory->data() + start}, static_cast<std::size_t>(file.st_size - start)};
}

struct OpenFile {
  int descriptor;

  ~OpenFile() { close(descriptor); }
};

}  // namespace

Source load_source(const std::filesystem::path& path) {
  const bool is_stdin = path == "-";
  Source source{is_stdin ? "stdin" : path.native(), is_stdin ? "" : path, {}};
  naming(source.name, [&] {
    const int descriptor = is_stdin ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) fail_to_read();
    const OpenFile file{descriptor};
    source.bytes = read_rest(file.descriptor, {}, memory_limit());
    if (source.bytes.size() == 0) throw Error("it is empty");
  });
  return source;
}

InputStream::InputStream(int descriptor, u64 max_memory) : descriptor_(descriptor), max_memory_(max_memory) {
  naming("stdin", [&] {
    constexpr std::string_view kNrrdMagic = "NRRD";
    while (ahead_.size() < kBatchEnd.size() && read_ahead()) {
    }
    if (ahead_.empty()) throw Error("it is empty. Name an input file, or pipe an image in");
    batch_ = ahead_.starts_with(kBatchEnd);
    if (!ahead_.starts_with(kNrrdMagic)) return;
    const Notes notes = Notes::parse(peek_through("\n\n").value_or(""));
    batch_ = notes.get(kBatchFrameBytes).has_value();
    name_ = notes.get("name").value_or(name_);
  });
}

bool InputStream::read_ahead() {
  std::array<char, 4096> block{};
  const std::size_t size = read_some(descriptor_, block.data(), block.size());
  ahead_.append(block.data(), size);
  return size > 0;
}

/// What lies ahead, up to and including `end`; nothing if the stream or any sensible header ends first.
std::optional<std::string_view> InputStream::peek_through(std::string_view end) {
  constexpr std::size_t kLongestHeader = std::size_t{4} << 20U;
  for (std::size_t searched = 0;;) {
    const std::size_t found = ahead_.find(end, searched);
    if (found != std::string::npos) return std::string_view(ahead_).substr(0, found + end.size());
    searched = ahead_.size() - std::min(ahead_.size(), end.size());
    if (ahead_.size() > kLongestHeader || !read_ahead()) return std::nullopt;
  }
}

std::optional<Source> InputStream::next() {
  return naming("stdin", [&]() -> std::optional<Source> {
    if (finished_) return std::nullopt;
    if (batch_) return next_frame();
    finished_ = true;
    return Source{name_, {}, read_rest(descriptor_, ahead_, max_memory_)};
  });
}

std::optional<Source> InputStream::next_frame() {
  // Another batch may follow an end mark, as when two commands write to one pipe.
  for (auto line = peek_through("\n"); line && line->starts_with(kBatchEnd); line = peek_through("\n")) {
    failed_items_ += std::clamp<i64>(integer_in(line->substr(kBatchEnd.size()), "end mark"), 0, i64{1} << 32U);
    ahead_.erase(0, line->size());
    finished_ = ahead_.empty() && !read_ahead();
    if (finished_) return std::nullopt;
  }
  const std::optional<std::string_view> header = peek_through("\n\n");
  const Notes notes = Notes::parse(header.value_or(""));
  const std::optional<std::string> data_size = notes.get(kBatchFrameBytes);
  if (!data_size) throw Error("the batch stops without its end mark, so the command that wrote it did not finish");
  const auto size = static_cast<u64>(integer_in(*data_size, "frame size"));
  if (size > std::min(max_memory_, memory_limit())) fail_to_hold(max_memory_);

  Source frame{notes.get("name").value_or("stdin"), {}, Buffer::allocate(header->size() + size)};
  frame.mirrored_folders = integer_in(notes.get(kMirroredFolders).value_or("0"), "number of folders");
  const std::size_t copied = ahead_.copy(frame.bytes.as<char>(), frame.bytes.size());
  ahead_.erase(0, copied);
  const std::size_t missing = frame.bytes.size() - copied;
  if (read_fully(descriptor_, frame.bytes.data() + copied, missing) < missing) {
    throw Error("the batch is cut short within {}, so the command that wrote it did not finish", frame.name);
  }
  return frame;
}

}  // namespace sumac::io
