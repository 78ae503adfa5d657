// Lets the caller of a long computation end it, as a Python user does with Ctrl-C.
#pragma once

#include <functional>

namespace sumac {

/// While it lives, the work of this thread calls `ask` often, and on this thread alone. What that throws ends the work.
class Interruptible {
 public:
  /// With null, nothing is asked meanwhile.
  explicit Interruptible(const std::function<void()>* ask);
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

  static bool is_in_force();
  /// For a place where the work may stop.
  static void ask();

 private:
  const std::function<void()>* before_;
};

}  // namespace sumac
