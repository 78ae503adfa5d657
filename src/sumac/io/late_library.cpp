#include "sumac/io/late_library.hpp"

#include <dlfcn.h>

#include <cstring>

#include "sumac/core/error.hpp"

namespace sumac::io {

LateLibrary::LateLibrary(const char* path, const char* purpose) : handle_(dlopen(path, RTLD_LAZY)) {
  if (handle_ == nullptr) handle_ = dlopen(std::strrchr(path, '/') + 1, RTLD_LAZY);
  if (handle_ == nullptr) throw Error("{} needs a library that does not load: {}. Install it", purpose, dlerror());
}

void* LateLibrary::find(const char* symbol) const {
  void* const address = dlsym(handle_, symbol);
  if (address == nullptr) throw Error("a library is not the one that sumac was built for: {}", dlerror());
  return address;
}

}  // namespace sumac::io
