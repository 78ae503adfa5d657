#pragma once

#include <fmt/core.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <utility>

namespace sumac {

/// An input, output or device failed (exit 1). Our own bugs are std::logic_error instead.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The command line or the expression is wrong (exit 2).
class UsageError : public Error {
 public:
  using Error::Error;
};

/// The work does not fit --max-memory. The message does not yet name the input.
class MemoryLimitError : public Error {
 public:
  using Error::Error;
};

/// The host has no more memory to give.
class OutOfMemoryError : public Error {
 public:
  using Error::Error;
};

/// The GPU, its driver or its compiler cannot do the work; the CPU may still manage.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// The GPU has too little free memory.
class DeviceMemoryError : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// Receives a one-line remark for the user, without the program's prefix.
using Warn = std::function<void(const std::string&)>;

}  // namespace sumac
