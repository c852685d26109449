#pragma once

#include <string>
#include <string_view>

namespace ptxrun::test {

// A temporary folder that goes with the object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::string& folder() const { return folder_; }
  std::string path(std::string_view name) const;
  // Returns the file's path.
  std::string write(std::string_view name, std::string_view bytes) const;
  std::string read(std::string_view name) const;

 private:
  std::string folder_;
};

}  // namespace ptxrun::test
