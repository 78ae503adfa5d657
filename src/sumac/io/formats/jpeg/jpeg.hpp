// What the JPEG reader and writer share. libjpeg-turbo's errors are thrown through it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdio>
#include <string_view>

// clang-format off: jpeglib.h needs <cstdio>, and jerror.h needs jpeglib.h.
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "sumac/core/error.hpp"

namespace sumac::io {

[[noreturn]] inline void fail_jpeg(j_common_ptr state) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  state->err->format_message(state, message.data());
  throw Error("the JPEG data is cut short, damaged or of a rare kind ({}). Copy or export it again", message.data());
}

/// libjpeg only warns of missing or damaged data, and paints it grey. The quirks here are cameras', and cost no pixels.
inline void on_jpeg_message(j_common_ptr state, int level) {
  constexpr std::array kHarmless = {JWRN_ADOBE_XFORM, JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR, JWRN_NOT_SEQUENTIAL};
  if (level < 0 && std::ranges::count(kHarmless, state->err->msg_code) == 0) fail_jpeg(state);
}

/// A compressor or decompressor that throws its errors.
template <class State>
struct JpegSession {
  State state{};
  jpeg_error_mgr errors{};

  JpegSession() {
    state.err = jpeg_std_error(&errors);
    errors.error_exit = fail_jpeg;
    errors.emit_message = on_jpeg_message;
  }
  ~JpegSession() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&state)); }
  JpegSession(const JpegSession&) = delete;
  JpegSession& operator=(const JpegSession&) = delete;
};

}  // namespace sumac::io
