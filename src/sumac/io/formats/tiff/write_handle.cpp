#include "sumac/io/formats/tiff/write_handle.hpp"

#include <array>
#include <cstdio>

#include "sumac/core/error.hpp"
#include "sumac/io/formats/tiff/tags.hpp"

namespace sumac::io {
namespace {

TiffOutput& self_of(void* handle) { return *static_cast<TiffOutput*>(handle); }

}  // namespace

/// Nothing may be thrown through libtiff.
template <class Transfer>
tmsize_t TiffOutput::attempt(tmsize_t size, const Transfer& transfer) {
  if (closing_ || output_error_) return 0;
  try {
    transfer(output_, position_);
  } catch (...) {
    output_error_ = std::current_exception();
    return 0;
  }
  position_ += size;
  return size;
}

TiffOutput::TiffOutput(Output& output, bool big) : output_(output) {
  output.allow_seeking();
  register_tags();
  const auto read = [](thandle_t handle, void* bytes, tmsize_t size) {
    return self_of(handle).attempt(size, [&](const Output& file, u64 offset) { file.read_at(offset, bytes, size); });
  };
  const auto write = [](thandle_t handle, void* bytes, tmsize_t size) {
    return self_of(handle).attempt(size, [&](Output& file, u64 offset) { file.write_at(offset, bytes, size); });
  };
  const auto seek = [](thandle_t handle, toff_t offset, int whence) -> toff_t {
    TiffOutput& self = self_of(handle);
    return self.position_ = offset + (whence == SEEK_CUR   ? self.position_
                                      : whence == SEEK_END ? self.end_.value_or(self.output_.size())
                                                           : 0);
  };
  const auto size = [](thandle_t handle) -> toff_t { return self_of(handle).output_.size(); };
  const auto ignore = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), ignore, nullptr);
  handle_.reset(TIFFClientOpenExt(
      "TIFF", big ? "wl8" : "wl", this, read, write, seek, [](thandle_t) { return 0; }, size, nullptr, nullptr,
      options.get()));
  check(handle_ != nullptr);
}

TiffOutput::~TiffOutput() {
  closing_ = true;  // libtiff would complete an unfinished page.
  handle_.reset();
}

int TiffOutput::on_error(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  if (self_of(self).message_.empty()) self_of(self).message_ = text.data();
  return 1;
}

void TiffOutput::rename_tag(u32 from, u32 to) {
  const bool is_big = TIFFIsBigTIFF(get()) != 0;
  const auto number_at = [&](u64 offset, std::size_t size) {
    u64 number = 0;
    output_.read_at(offset, &number, size);
    return number;
  };
  const u64 directory = is_big ? number_at(8, 8) : number_at(4, 4);
  const std::size_t count_size = is_big ? 8 : 2;
  for (u64 i = 0, count = number_at(directory, count_size); i < count; ++i) {
    const u64 entry = directory + count_size + i * (is_big ? 20 : 12);
    if (number_at(entry, 2) == from) output_.write_at(entry, &to, 2);
  }
}

void TiffOutput::check(bool succeeded) const {
  if (output_error_) std::rethrow_exception(output_error_);
  if (succeeded && message_.empty()) return;
  throw Error("{}: cannot write: {}. Write nrrd or npy", output_.name(),
              message_.empty() ? "libtiff gives no cause" : message_);
}

}  // namespace sumac::io
