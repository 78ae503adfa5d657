// What deflating and inflating share.
#pragma once

#include <memory>
#include <new>

namespace sumac::io {

enum class Wrapper { Zlib, Gzip };

template <class T>
std::unique_ptr<T, void (*)(T*)> owned(T* pointer, void (*release)(T*)) {
  if (pointer == nullptr) throw std::bad_alloc();
  return {pointer, release};
}

}  // namespace sumac::io
