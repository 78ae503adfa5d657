#include "sumac/io/cursor.hpp"

namespace sumac::io {

std::size_t Cursor::read(std::span<std::byte> bytes) {
  if (position_ >= source_.bytes.size()) return 0;
  const auto first = static_cast<i64>(position_);
  const i64 left = std::ssize(source_.text()) - first;
  const i64 count = std::min(std::ssize(bytes), left);
  if (!source_.file || count >= std::ssize(block_)) {
    source_.copy(first, bytes.first(count));
  } else {
    if (first < in_block_.first || first + count > in_block_.end()) {
      const Band wanted{first, std::min(std::ssize(block_), left)};
      in_block_ = {};
      source_.copy(first, std::span(block_).first(wanted.count));
      in_block_ = wanted;
    }
    std::copy_n(block_.data() + (first - in_block_.first), count, bytes.data());
  }
  position_ += count;
  return count;
}

}  // namespace sumac::io
