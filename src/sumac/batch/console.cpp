#include "sumac/batch/console.hpp"

#include <unistd.h>

#include <cmath>
#include <cstdio>

namespace sumac::batch {
namespace {

constexpr f64 kRedrawSeconds = 0.1;
/// An image that is done sooner needs no bar.
constexpr f64 kLongImageSeconds = 0.5;
constexpr i64 kBarWidth = 20;

/// A failure here could be reported nowhere.
void write_to_stderr(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stderr); }

std::string bar_text(f64 share) {
  return fmt::format("[{:<{}}]", std::string(static_cast<std::size_t>(kBarWidth * share), '#'), kBarWidth);
}

std::string clock_text(f64 seconds) {
  const i64 whole = std::lround(seconds);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

void print_message(std::string_view message) {
  std::string line = "sumac: ";
  for (const char letter : message) {
    const bool control = static_cast<u8>(letter) < ' ' && letter != '\n' && letter != '\t';
    line += control ? fmt::format("\\x{:02x}", static_cast<u8>(letter)) : std::string(1, letter);
  }
  write_to_stderr(line + '\n');
}

Console::Console(bool quiet) : quiet_(quiet), terminal_(isatty(STDERR_FILENO) != 0) {}

Console::~Console() { erase_progress(); }

void Console::say(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  erase_progress();
  print_message(message);
}

Warn Console::warner() {
  return [this](const std::string& remark) {
    if (!quiet_) say("warning: " + remark);
  };
}

void Console::show_progress(const Tally& tally, std::optional<i64> total) {
  if (quiet_ || !terminal_) return;
  draw_progress([&](f64 now) {
    const i64 passed = tally.done + tally.skipped + tally.failed;
    const f64 rate = static_cast<f64>(tally.done + tally.failed) / now;
    if (!total || rate == 0) return fmt::format("{} items, {:.1f}/s", passed, rate);
    return fmt::format("{} {}/{} items, {:.1f}/s, {} left",
                       bar_text(static_cast<f64>(passed) / static_cast<f64>(*total)), passed, *total, rate,
                       clock_text(static_cast<f64>(*total - passed) / rate));
  });
}

std::function<void(f64)> Console::image_progress() {
  if (quiet_ || !terminal_) return nullptr;
  return [this](f64 share) {
    if (watch_.seconds() < kLongImageSeconds || share < 1e-3) return;
    draw_progress([&](f64 now) {
      return fmt::format("{} {:.0f}%, {} left", bar_text(share), 100 * share, clock_text(now * (1 - share) / share));
    });
  };
}

void Console::draw_progress(const std::function<std::string(f64)>& text) {
  const std::scoped_lock lock(mutex_);
  const f64 now = watch_.seconds();
  if (last_drawn_ > 0 && now - last_drawn_ < kRedrawSeconds) return;
  last_drawn_ = now;
  write_to_stderr("\r" + text(now) + "\x1b[K");
  progress_visible_ = true;
}

void Console::summarise(const Tally& tally) {
  if (quiet_) return;
  const f64 seconds = watch_.seconds();
  say(fmt::format("{} done, {} skipped, {} failed in {:.2f} s ({:.1f} a second)", tally.done, tally.skipped,
                  tally.failed, seconds, static_cast<f64>(tally.done) / seconds));
}

void Console::erase_progress() {
  if (std::exchange(progress_visible_, false)) write_to_stderr("\r\x1b[K");
}

}  // namespace sumac::batch
