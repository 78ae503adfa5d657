// All that goes to stderr: errors, warnings, progress, and a batch's summary.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "sumac/core/error.hpp"
#include "sumac/engine/timing.hpp"

namespace sumac::batch {

/// With escapes for the control characters, which a file's name may hold.
std::string without_controls(std::string_view text);

/// One line behind the program's name, without controls. An expression's excerpt and caret keep their own lines.
void print_message(std::string_view message);
/// The same, and then `lines` as they are.
void print_message_before(std::string_view message, std::string_view lines);

struct Tally {
  i64 done = 0;
  i64 skipped = 0;
  i64 failed = 0;
};

/// Any thread may call it.
class Console {
 public:
  explicit Console(bool quiet);
  ~Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  /// Shown even with --quiet.
  void say(std::string_view message);
  Warn warner();
  /// Only on a terminal, and a few times a second at most.
  void show_progress(const Tally& tally, std::optional<i64> total);
  /// Likewise for the share of one long image that is done. It is empty if it would show nothing.
  std::function<void(f64)> image_progress();
  void summarise(const Tally& tally);

 private:
  /// Draws the line that `text` gives for the seconds so far, if it is time to.
  void draw_progress(const std::function<std::string(f64)>& text);
  void erase_progress();

  bool quiet_;
  bool terminal_;
  Stopwatch watch_;
  std::mutex mutex_;
  f64 last_drawn_ = 0;
  bool progress_visible_ = false;
};

}  // namespace sumac::batch
