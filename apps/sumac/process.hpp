// What the program, unlike the library, may settle for its whole process.
#pragma once

#include <exception>
#include <string>

namespace sumac::cli {

enum ExitStatus { kDone = 0, kFailed = 1, kMisused = 2 };

/// Call first. From then on, a failure that no caller can catch still leaves a message and no unfinished file.
void set_up_process();

/// What to tell the user of a failure that ends the process.
std::string message_for(const std::exception& failure);

/// How many threads the limits of `ulimit` leave room for.
int most_threads();

}  // namespace sumac::cli
