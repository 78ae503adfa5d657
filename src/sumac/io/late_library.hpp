// Libraries that are opened only for the files that need them.
#pragma once

namespace sumac::io {

/// It is never closed.
class LateLibrary {
 public:
  /// `path` is where the build found it. Throws Error, which names `purpose`.
  LateLibrary(const char* path, const char* purpose);

  void* find(const char* symbol) const;

 private:
  void* handle_;
};

/// A function or variable, with the type that its header gives it. `name` may be a macro for another.
#define SUMAC_SYMBOL_IN(library, name) (*reinterpret_cast<decltype(&(name))>((library).find(SUMAC_QUOTED(name))))
#define SUMAC_QUOTED(name) #name

}  // namespace sumac::io
