// The members of a ZIP archive, where they lie in it.
#pragma once

#include <map>

#include "sumac/io/gzip.hpp"

namespace sumac::io {

inline constexpr std::string_view kZipMemberMark = "PK\3\4";
inline constexpr std::string_view kZipEntryMark = "PK\1\2";
inline constexpr std::string_view kZipEndMark = "PK\5\6";
inline constexpr std::string_view kZip64EndMark = "PK\6\6";
inline constexpr std::string_view kZip64LocatorMark = "PK\6\7";
/// In a field of 32 bits, it says that the number is among the extra fields.
inline constexpr u32 kZipOverflow = 0xffffffff;
inline constexpr u32 kZipDeflated = 8;

struct ZipMember {
  u64 size;
  u64 stored_size;
  u64 header_offset;
  u32 method;
  u32 flags;
  u32 checksum;

  bool is_deflated() const { return method == kZipDeflated; }
  /// Where it lies, with what makes gzip of it if it is deflated. Throws Error if it is stored in another way.
  Gzipped in(const Source& archive) const;
};

/// By name. Throws Error if the archive is cut short or damaged.
std::map<std::string, ZipMember, std::less<>> zip_members(const Source& archive);

}  // namespace sumac::io
