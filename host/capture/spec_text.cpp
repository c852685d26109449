#include "capture/spec_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/files/paths.h"
#include "base/hash.h"
#include "base/text.h"
#include "data/files/array_file.h"

namespace ptxrun::capture {
namespace {

using engine::starter::literal;
using engine::starter::section;

// Each is a term of a formula.
constexpr size_t kMostCheckedRanges = 32;

data::Shape shape_of(const Buffer& buffer) {
  const uint64_t size = size_of(buffer.type);
  return buffer.pitch > 0 ? data::Shape{buffer.bytes / buffer.pitch, buffer.pitch / size}
                          : data::Shape{buffer.bytes / size};
}

std::string layout_of(const Buffer& buffer) {
  return fmt::format(R"("type": "{}", "shape": {})", name_of(buffer.type), data::to_string(shape_of(buffer)));
}

bool holds_nan(std::string_view bytes, data::Type type) {
  const data::Type part = component_of(type);
  const auto* elements = reinterpret_cast<const std::byte*>(bytes.data());
  for (size_t at = 0; is_floating(part) && at < bytes.size(); at += size_of(part)) {
    if (std::isnan(decode(part, elements + at).as_double())) return true;
  }
  return false;
}

// In elements: what is written, less the addresses. None if that is too scattered for a formula.
std::vector<Range> checked_ranges(const Buffer& buffer, const Finding& finding) {
  const uint64_t size = size_of(buffer.type);
  std::vector<Range> ranges = {{0, finding.written_bytes.value_or(buffer.bytes) / size}};
  for (const uint64_t at : buffer.result_addresses) {
    subtract(ranges, {at / size, ceil_div(at + sizeof(uint64_t), size)});
    if (ranges.size() > kMostCheckedRanges) return {};
  }
  return ranges;
}

std::string selection_of(const Buffer& buffer, const Finding& finding) {
  std::vector<std::string> terms;
  for (const auto& [begin, end] : checked_ranges(buffer, finding)) {
    std::vector<std::string> bounds;
    if (begin > 0) bounds.push_back(fmt::format("i >= {}", begin));
    if (end < buffer.bytes / size_of(buffer.type)) bounds.push_back(fmt::format("i < {}", end));
    terms.push_back(join(bounds, " && "));
  }
  return join(terms, " || ");
}

}  // namespace

bool has_result(const Model& model, const Buffer& buffer, const Finding& finding) {
  if (model.has_fault || buffer.result.empty() || checked_ranges(buffer, finding).empty()) return false;
  // A check of what it starts with could not fail.
  return finding.is_blank || buffer.initial.empty() || model.read(buffer.result) != model.read(buffer.initial);
}

bool needs_restoring(const Buffer& buffer, const Finding& finding) {
  return buffer.is_uploaded_to && !finding.is_blank;
}

std::string start_name(const Buffer& buffer) { return buffer.name + "__start"; }

std::string slice_of(const Buffer& buffer, const Range& range) {
  const uint64_t size = size_of(buffer.type);
  if (range == Range{0, buffer.bytes}) return buffer.name;
  return fmt::format("{}[{}:{}]", buffer.name, range.begin / size, ceil_div(range.end, size));
}

SpecText SpecWriter::checking(const Choices& choices, const std::vector<std::string>& heading) {
  return render(choices, heading, true);
}

SpecText SpecWriter::showing(const Choices& choices) { return render(choices, {}, false); }

SpecText SpecWriter::render(const Choices& choices, const std::vector<std::string>& heading, bool checks) {
  SpecText spec;
  const StepLines steps = step_lines(model_, choices);
  std::vector<Line> members = {section("modules", "{}", module_lines(choices, spec), 2),
                               section("buffers", "{}", buffer_lines(choices, spec), 2)};
  if (!steps.streams.empty()) members.push_back({fmt::format(R"("streams": {{{}}})", join(steps.streams, ", "))});
  if (model_.gpu.stack_bytes > 0) members.push_back({fmt::format(R"("stack": {})", model_.gpu.stack_bytes)});
  if (model_.gpu.heap_bytes > 0) members.push_back({fmt::format(R"("heap": {})", model_.gpu.heap_bytes)});
  members.push_back(section("steps", "[]", steps.steps, 2));
  std::vector<Line> outputs;
  for (size_t index = 0; !checks && index < model_.buffers.size(); ++index) {
    if (has_result(model_, model_.buffers[index], choices.findings[index]))
      outputs.push_back({fmt::format(R"("{0}": "{0}.bin")", model_.buffers[index].name)});
  }
  members.push_back(checks ? section("expect", "{}", expectation_lines(choices, spec), 2)
                           : section("outputs", "{}", outputs, 2));
  if (members.back().json.find(R"("rtol")") != std::string::npos)
    members.insert(members.begin(),
                   {R"("params": {"rtol": 0.0, "atol": 0.0})", "for an edit that rounds differently: --set rtol=1e-3"});
  for (const std::string& line : heading) spec.text += fmt::format("// {}\n", printable(line));
  spec.text += fmt::format("{{\n{}}}\n", render_lines(members, 2));
  return spec;
}

std::vector<engine::starter::Line> SpecWriter::module_lines(const Choices& choices, SpecText& spec) const {
  std::vector<uint32_t> used;
  const auto use = [&](uint32_t module) {
    if (std::ranges::count(used, module) == 0) used.push_back(module);
  };
  for (const Step& step : model_.steps) {
    if (step.kernel != nullptr) use(step.kernel->module);
  }
  for (const Buffer& buffer : model_.buffers) {
    if (!buffer.symbol.empty()) use(buffer.module);
  }
  std::vector<Line> lines;
  for (const uint32_t index : used) {
    const Module& module = model_.code.module(index);
    const std::string& file =
        module.cubin.empty() || (choices.uses_ptx && !module.ptx.empty()) ? module.ptx : module.cubin;
    spec.files.insert(file);
    spec.files.insert(module.files_beside.begin(), module.files_beside.end());
    lines.push_back({fmt::format(R"("{}": "{}")", module.name, file)});
  }
  return lines;
}

std::vector<engine::starter::Line> SpecWriter::buffer_lines(const Choices& choices, SpecText& spec) {
  std::vector<Line> lines;
  for (size_t index = 0; index < model_.buffers.size(); ++index) {
    const Buffer& buffer = model_.buffers[index];
    const Finding& finding = choices.findings[index];
    std::string start;
    if (!buffer.initial.empty() && !finding.is_blank) {
      start = ", " + source_of(buffer, buffer.initial, buffer.name, spec);
      std::vector<std::string> addresses;
      for (const auto& [at, target] : buffer.addresses) {
        const Buffer& reached = model_.buffers[target.block];
        addresses.push_back(fmt::format(R"([{}, "{}"])", at, slice_of(reached, {target.offset, reached.bytes})));
      }
      if (!addresses.empty()) start += R"(, "addresses": )" + engine::starter::json_list(addresses);
    }
    if (needs_restoring(buffer, finding))
      lines.push_back(
          {fmt::format(R"("{}": {{{}{}}})", start_name(buffer), layout_of(buffer), std::exchange(start, ""))});
    std::string keys = layout_of(buffer) + start;
    if (!buffer.symbol.empty())
      keys += fmt::format(R"(, "symbol": {}, "module": "{}")", literal(buffer.symbol),
                          model_.code.module(buffer.module).name);
    if (buffer.home == Buffer::Home::mapped) keys += R"(, "host": "mapped")";
    if (buffer.home == Buffer::Home::pageable) keys += R"(, "host": "pageable")";
    if (!finding.unchecked_because.empty()) keys += R"(, "scratch": true)";
    lines.push_back({fmt::format(R"("{}": {{{}}})", buffer.name, keys),
                     finding.unchecked_because.empty() ? finding.remark : "not checked: " + finding.unchecked_because});
  }
  return lines;
}

std::vector<engine::starter::Line> SpecWriter::expectation_lines(const Choices& choices, SpecText& spec) {
  std::vector<Line> lines;
  for (size_t index = 0; index < model_.buffers.size(); ++index) {
    const Buffer& buffer = model_.buffers[index];
    const Finding& finding = choices.findings[index];
    if (!finding.unchecked_because.empty() || !has_result(model_, buffer, finding)) continue;
    std::string keys = source_of(buffer, buffer.result, buffer.name + ".expected", spec);
    if (const std::string where = selection_of(buffer, finding); !where.empty())
      keys += fmt::format(R"(, "where": "{}")", where);
    if (finding.rtol > 0) {
      keys +=
          fmt::format(R"x(, "rtol": "max(rtol, {:.2g})", "atol": "max(atol, {:.2g})")x", finding.rtol, finding.atol);
    } else if (is_floating(buffer.type)) {
      keys += R"(, "rtol": "rtol", "atol": "atol")";
    }
    const std::string result = is_floating(buffer.type) ? model_.read(buffer.result) : "";
    if (holds_nan(std::string_view(result).substr(0, finding.written_bytes.value_or(buffer.bytes)), buffer.type))
      keys += R"(, "nan": true)";
    lines.push_back({fmt::format(R"("{}": {{{}}})", buffer.name, keys)});
  }
  spec.checks = lines.size();
  return lines;
}

std::string SpecWriter::source_of(const Buffer& buffer, const Contents& contents, const std::string& name,
                                  SpecText& spec) {
  const auto [known, is_new] = files_by_contents_.try_emplace({contents, buffer.type});
  std::string& file = known->second;
  if (const std::string bytes = is_new ? model_.read(contents) : "";
      bytes.find_first_not_of('\0') != std::string::npos) {
    const auto [same, is_first] =
        files_by_hash_.try_emplace(content_hash(bytes) + layout_of(buffer), fmt::format("data/{}.npy", name));
    file = same->second;
    if (is_first) {
      // A buffer's type can change between replays, and another may still use the file of its old one.
      if (file_exists(join_path(folder_, file)))
        file = same->second = fmt::format("data/{}.{}.npy", name, name_of(buffer.type));
      OutputFile output(join_path(folder_, file));
      write_array(data::view_of(buffer.type, shape_of(buffer), reinterpret_cast<const std::byte*>(bytes.data())),
                  output);
      output.commit();
    }
  }
  if (file.empty()) return R"("fill": 0)";
  spec.files.insert(file);
  return fmt::format(R"("file": "{}")", file);
}

}  // namespace ptxrun::capture
