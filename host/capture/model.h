#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/files/input_file.h"
#include "calls/trace.h"
#include "capture/code.h"
#include "data/type.h"

// A trace in a spec's terms. The `block` of a place is here the index of a buffer.
namespace ptxrun::capture {

struct Range {
  uint64_t begin = 0;
  uint64_t end = 0;

  bool empty() const { return begin >= end; }
  bool overlaps(const Range& other) const { return std::max(begin, other.begin) < std::min(end, other.end); }
  bool holds(const Range& other) const { return begin <= other.begin && other.end <= end; }
  auto operator<=>(const Range&) const = default;
};

// Parts of the trace's data file, one after another.
using Contents = std::vector<Range>;

struct Buffer {
  // The last two hold what the host uploads to one buffer, or downloads from it, in the order of the copies.
  enum class Home : uint8_t { device, mapped, pinned, pageable };

  std::string name;
  Home home = Home::device;
  data::Type type = data::Type::u8;
  uint64_t bytes = 0;
  uint64_t pitch = 0;  // Of its rows, if it has any.
  std::string symbol;
  uint32_t module = 0;
  Contents initial;
  std::vector<calls::Address> addresses;
  Contents result;                         // Empty if the steps compute nothing in it, or if that is not known.
  std::vector<uint64_t> result_addresses;  // Offsets of words that will differ in a replay.
  bool is_uploaded_to = false;
  bool is_written_first = false;  // So that it may need no initial data.
  uint32_t family = 0;            // Buffers that are copied to each other have one type.
};

// What a family's type must be able to say.
struct Family {
  uint64_t grain = 0;  // Divides each offset and length.
  std::set<uint32_t> patterns;
};

// A pointer among a launch's arguments.
struct Use {
  uint32_t parameter = 0;
  calls::Address address;
  ptx::PointerUse proved;           // Everything is possible for machine code.
  Range changed;                    // In the buffer, by this launch through any pointer.
  bool finds_it_unchanged = false;  // By any earlier step.
};

struct Step {
  calls::Operation operation;
  std::optional<uint32_t> index;  // In the trace. Without one, it stands for a change that was not captured.
  const Kernel* kernel = nullptr;
  std::vector<Use> uses;
  std::map<uint32_t, bool>
      indirect_uses;  // Buffers that only addresses in memory lead to, and whether it changed them.
};

struct Model {
  calls::Gpu gpu;
  std::vector<calls::Stream> streams;
  Code code;
  InputFile data;
  std::vector<Buffer> buffers;
  std::vector<Family> families;
  std::vector<Step> steps;
  bool has_fault = false;

  std::string read(const Contents& contents) const;
};

// Writes the modules into `folder`.
Model make_model(calls::Trace trace, const std::string& folder);

// "square", "upload".
std::string name_of(const Step& step);

// Gives each buffer its name, type and pitch, from how the steps use it.
void describe_buffers(Model& model);
// Whether every offset, length and fill of the family's buffers can be written in that type.
bool can_have_type(const Model& model, uint32_t family, data::Type type);
std::optional<data::Type> type_of(const calls::TensorMap& map);
// The element that repeats a fill's pattern, if a spec can write it.
std::optional<std::string> fill_value(uint32_t pattern, data::Type type);

}  // namespace ptxrun::capture
