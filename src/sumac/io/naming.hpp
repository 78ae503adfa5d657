#pragma once

#include <new>
#include <string>

#include "sumac/core/error.hpp"

namespace sumac::io {

/// Runs `work`, and puts the input's name before any error from it.
template <class Work>
auto naming(const std::string& name, const Work& work) {
  try {
    return work();
  } catch (const UsageError& error) {
    throw UsageError("{}: {}", name, error.what());
  } catch (const OutOfMemoryError& error) {
    throw OutOfMemoryError("{}: {}", name, error.what());
  } catch (const Error& error) {
    throw Error("{}: {}", name, error.what());
  } catch (const std::bad_alloc&) {
    throw OutOfMemoryError("{}: out of memory", name);
  }
}

}  // namespace sumac::io
