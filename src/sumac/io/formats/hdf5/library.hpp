// libhdf5, which is opened for the first file that needs it.
#pragma once

#include <hdf5.h>

#include <memory>
#include <mutex>
#include <utility>

#include "sumac/io/late_library.hpp"

/// A function or a variable of the library. Its own macros for types, lists and flags would link it.
#define SUMAC_H5(name) SUMAC_SYMBOL_IN(sumac::io::hdf5::library(), name)

namespace sumac::io::hdf5 {

inline constexpr const char* kNotesAttribute = "sumac";

const LateLibrary& library();

/// Every call needs it, since not every build of the library is safe for threads.
[[nodiscard]] std::unique_lock<std::recursive_mutex> take_turn();

/// Throws Error with the library's cause, after "cannot" and `doing`.
[[noreturn]] void fail(const char* doing);

template <class Status>
Status checked(Status status, const char* doing = "read it") {
  if (status < 0) fail(doing);
  return status;
}

/// An identifier that is closed with the last of its copies.
class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id, const char* doing = "read it");

  operator hid_t() const { return *id_; }

 private:
  std::shared_ptr<const hid_t> id_;
};

/// A string of any length.
Handle text_type();

}  // namespace sumac::io::hdf5
