// LZF compression. liblzf's own starts from a table that it does not clear, so its bytes depend on what the thread did
// before.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace sumac::io {

inline constexpr std::size_t kLzfTableBytes = 1 << 18;

constexpr std::size_t most_lzf_bytes(std::size_t size) { return size + size / 32 + 1; }

/// Replaces `compressed`. `bytes` must be under 4 GB.
void compress_lzf(std::string_view bytes, std::string& compressed);

}  // namespace sumac::io
