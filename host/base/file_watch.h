#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace ptxrun {

// Returns once one of the files has been written, replaced, made or removed after `since`, and has come to rest.
// It polls, which also works on network file systems and through links, and survives an editor's save by renaming.
void wait_for_change(const std::vector<std::string>& files, std::chrono::system_clock::time_point since);

}  // namespace ptxrun
