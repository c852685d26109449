#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace ptxrun::run {

// What a run is doing, told ahead so that a supervisor can name it after a crash or a hang.
struct Activity {
  enum class Kind : char {
    preparing = 'p',
    compiling = 'c',
    executing = 'x',
    still_executing = 's',  // Only says more closely what is running: the time limit runs on.
    waiting = 'w'
  };

  Kind kind = Kind::preparing;
  std::string text;  // "compiling scale.ptx"
};

using Announce = std::function<void(const Activity&)>;

}  // namespace ptxrun::run
