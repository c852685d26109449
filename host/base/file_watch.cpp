#include "base/file_watch.h"

#include <sys/stat.h>

#include <algorithm>
#include <thread>

namespace ptxrun {
namespace {

struct FileStamp {
  ino_t inode = 0;
  off_t size = 0;
  std::chrono::system_clock::time_point changed;

  bool operator==(const FileStamp&) const = default;
};

std::vector<FileStamp> stamps_of(const std::vector<std::string>& files) {
  std::vector<FileStamp> stamps;
  for (const std::string& file : files) {
    struct stat status{};
    if (stat(file.c_str(), &status) != 0) status = {};
    const auto changed = std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec);
    stamps.push_back({status.st_ino, status.st_size, std::chrono::system_clock::time_point(changed)});
  }
  return stamps;
}

}  // namespace

void wait_for_change(const std::vector<std::string>& files, std::chrono::system_clock::time_point since) {
  constexpr std::chrono::milliseconds kInterval(8);
  std::vector<FileStamp> stamps = stamps_of(files);
  // A file server's clock may be ahead, and its files must not count as changed for ever.
  const auto now = std::chrono::system_clock::now();
  bool has_changed = std::ranges::any_of(
      stamps, [&](const FileStamp& stamp) { return stamp.changed > since && stamp.changed <= now; });
  while (true) {
    std::this_thread::sleep_for(kInterval);
    std::vector<FileStamp> latest = stamps_of(files);
    if (latest == stamps && has_changed) return;
    has_changed |= latest != stamps;
    stamps = std::move(latest);
  }
}

}  // namespace ptxrun
