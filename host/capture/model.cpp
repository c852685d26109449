#include "capture/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/files/paths.h"
#include "capture/names.h"

namespace ptxrun::capture {
namespace {

bool holds_symbols(const ptx::Variable& variable) {
  return variable.initializer.file != nullptr &&
         std::ranges::any_of(parse_initializer(variable),
                             [](const ptx::InitialValue& value) { return !value.symbol.empty(); });
}

class ModelMaker {
 public:
  ModelMaker(calls::Trace& trace, Model& model) : trace_(trace), model_(model), buffer_of_(trace.blocks.size()) {
    for (const calls::Change& change : trace.changes) {
      last_change_[change.block] = &change;
      changed_[{change.operation, change.block}] = {change.begin, change.end};
      if (change.operation >= trace.operations.size()) continue;
      const calls::Operation& first = trace.operations[change.operation];
      if (first.kind != OperationKind::upload || first.is_in_graph) altered_.insert(change.block);
    }
    for (uint32_t block = 0; block < trace.blocks.size(); ++block) {
      const int64_t earlier = trace.blocks[block].replaces;
      root_of_.push_back(earlier < 0 ? block : root_of_.at(earlier));
      if (earlier >= 0) replaced_.insert(root_of_.back());
    }
    for (const calls::Block& block : trace.blocks) keep_in_place(block.addresses);
    for (const calls::Operation& operation : trace.operations) {
      if (operation.kind == OperationKind::upload) keep_in_place(operation.transfer.addresses);
    }
  }

  void make() {
    uint32_t block = 0;
    for (uint32_t index = 0; index < trace_.operations.size(); ++index) {
      for (; block < trace_.blocks.size() && trace_.blocks[block].operation <= index; ++block)
        restore(block, trace_.operations[index].stream);
      add_step(index);
    }
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
    for (size_t buffer = 0; buffer < model_.buffers.size(); ++buffer) {
      std::vector<calls::Address> addresses = model_.buffers[buffer].addresses;
      for (calls::Address& address : addresses) place_in_buffer(address.target);
      model_.buffers[buffer].addresses = std::move(addresses);
    }
    for (uint32_t each = 0; each < block; ++each) set_result(each);
  }

 private:
  // The rest, when something unseen has changed it, becomes a new buffer.
  void keep_in_place(const std::vector<calls::Address>& addresses) {
    for (const calls::Address& address : addresses) {
      if (address.target.block < root_of_.size()) targets_.insert(root_of_[address.target.block]);
    }
  }
  bool stays_in_place(uint32_t block) const {
    return targets_.contains(root_of_[block]) || !trace_.blocks[block].symbol.empty();
  }

  uint32_t add_buffer(const calls::Block& block) {
    model_.buffers.push_back({.home = block.is_mapped ? Buffer::Home::mapped : Buffer::Home::device,
                              .bytes = block.bytes,
                              .initial = {{block.data, block.data + block.bytes}},
                              .addresses = block.addresses,
                              .is_written_first = block.is_fresh});
    return static_cast<uint32_t>(model_.buffers.size() - 1);
  }

  std::optional<uint32_t>& known_buffer(uint32_t block) {
    if (block >= buffer_of_.size()) refuse({}, fmt::format("the trace in '{}' lacks block {}", trace_.folder, block));
    return buffer_of_[stays_in_place(block) ? root_of_[block] : block];
  }

  uint32_t buffer_for(uint32_t block) {
    std::optional<uint32_t>& buffer = known_buffer(block);
    if (buffer) return *buffer;
    const calls::Block& source = trace_.blocks[stays_in_place(block) ? latest_.at(root_of_[block]) : block];
    buffer = add_buffer(source);
    model_.buffers.back().symbol = source.symbol;
    model_.buffers.back().module = source.module;
    return *buffer;
  }

  // Returns whether this is its first use.
  bool place_in_buffer(calls::Place& place) {
    const size_t count = model_.buffers.size();
    place.block = buffer_for(place.block);
    return model_.buffers.size() > count;
  }

  void restore(uint32_t block, uint32_t stream) {
    latest_[root_of_[block]] = block;
    const calls::Block& version = trace_.blocks[block];
    if (!stays_in_place(block)) return;
    if (!buffer_of_[root_of_[block]]) {
      // What addresses lead to may be in use with no argument that names it.
      if (targets_.contains(root_of_[block])) buffer_for(block);
      return;
    }
    const calls::Transfer copy{.from = {add_buffer(version)}, .to = {buffer_for(block)}, .width = version.bytes};
    model_.steps.push_back({{.kind = OperationKind::copy, .stream = stream, .transfer = copy}});
  }

  void add_step(uint32_t index) {
    Step step{std::move(trace_.operations[index]), index};
    if (step.operation.stream >= model_.streams.size())
      refuse({}, fmt::format("the trace in '{}' lacks stream {}", trace_.folder, step.operation.stream));
    model_.has_fault |= step.operation.has_faulted;
    if (step.operation.kind == OperationKind::launch) {
      add_uses(step, index);
      add_indirect_uses(step, index);
      add_variables(*step.kernel);
    } else {
      place_transfer(step.operation.kind, step.operation.transfer);
    }
    model_.steps.push_back(std::move(step));
  }

  void add_uses(Step& step, uint32_t index) {
    step.kernel = &model_.code.kernel_of(step.operation.launch);
    const ptx::KernelEffects& effects = *step.kernel->effects;
    std::vector<calls::Parameter>& parameters = step.operation.launch.parameters;
    if (parameters.size() != effects.parameters.size())
      refuse({}, fmt::format("the module that was saved for '{}' gives it other parameters", name_of(step)));
    const size_t first_new = model_.buffers.size();
    for (uint32_t parameter = 0; parameter < parameters.size(); ++parameter) {
      for (calls::Address& address : parameters[parameter].addresses) {
        const Range changed = step.operation.is_in_graph ? Range() : changed_[{index, address.target.block}];
        place_in_buffer(address.target);
        const Use& use = step.uses.emplace_back(parameter, address, effects.parameters[parameter].at(address.at),
                                                changed, !changed_so_far_.contains(address.target.block));
        // Memory that is only uploaded and read is no result, and one that needs its data must be seen to.
        const bool is_uploaded = model_.buffers[address.target.block].is_uploaded_to;
        if ((use.proved.may_write && effects.is_known) || !is_uploaded) computed_.insert(address.target.block);
      }
    }
    for (const Use& use : step.uses) {
      if (!use.changed.empty()) changed_so_far_.insert(use.address.target.block);
    }
    for (size_t buffer = first_new; buffer < model_.buffers.size(); ++buffer) {
      model_.buffers[buffer].is_written_first |= std::ranges::all_of(step.uses, [&](const Use& use) {
        return use.address.target.block != buffer || (use.proved.may_write && !use.proved.may_read);
      });
    }
  }

  void add_indirect_uses(Step& step, uint32_t index) {
    for (const uint32_t block : step.operation.launch.indirect_blocks) {
      if (const auto buffer = known_buffer(block)) step.indirect_uses[*buffer] = !changed_[{index, block}].empty();
    }
  }

  void add_variables(const Kernel& kernel) {
    if (!kernels_seen_.insert(&kernel).second) return;
    for (const auto& [root, block] : latest_) {
      const calls::Block& variable = trace_.blocks[block];
      if (variable.symbol.empty() || variable.module != kernel.module) continue;
      // A table of functions is right only as the new module has it.
      const auto is_reached = [&](const ptx::VariableUse& use) {
        return use.variable->name == variable.symbol && !holds_symbols(*use.variable);
      };
      if (kernel.effects->is_known && std::ranges::none_of(kernel.effects->variables, is_reached)) continue;
      if (!is_as_compiled(root)) buffer_for(block);
    }
  }

  // Whether a variable keeps its module's own value throughout. Libraries have hundreds of those.
  bool is_as_compiled(uint32_t root) {
    const calls::Block& variable = trace_.blocks[root];
    const auto& values = model_.code.module(variable.module).initial_values;
    const auto compiled = values.find(variable.symbol);
    if (compiled == values.end() || replaced_.contains(root) || last_change_[root] != nullptr) return false;
    std::string bytes = model_.read({{variable.data, variable.data + variable.bytes}});
    bytes.resize(bytes.find_last_not_of('\0') + 1);
    return compiled->second.value_or(bytes) == bytes;
  }

  void place_transfer(OperationKind kind, calls::Transfer& transfer) {
    if (kind == OperationKind::copy || kind == OperationKind::download) place_in_buffer(transfer.from);
    if (kind != OperationKind::download && place_in_buffer(transfer.to)) model_.buffers.back().is_written_first = true;
    if (kind != OperationKind::download) changed_so_far_.insert(transfer.to.block);
    if (kind == OperationKind::copy || kind == OperationKind::fill) {
      computed_.insert(transfer.to.block);
      return;
    }
    const bool is_upload = kind == OperationKind::upload;
    const uint32_t partner = (is_upload ? transfer.to : transfer.from).block;
    model_.buffers[partner].is_uploaded_to |= is_upload;
    const Buffer::Home home = transfer.is_pageable ? Buffer::Home::pageable : Buffer::Home::pinned;
    const auto [entry, is_new] = host_buffers_.try_emplace({partner, kind, home}, model_.buffers.size());
    if (is_new) model_.buffers.push_back({.home = home});
    Buffer& host = model_.buffers[entry->second];
    (is_upload ? transfer.from : transfer.to) = {entry->second, host.bytes};
    for (const calls::Address& address : transfer.addresses) {
      if (is_upload) host.addresses.push_back({host.bytes + address.at, address.target});
      if (!is_upload) host.result_addresses.push_back(host.bytes + address.at);
    }
    (is_upload ? host.initial : host.result).push_back({transfer.data, transfer.data + transfer.rows * transfer.width});
    host.bytes += transfer.rows * transfer.width;
  }

  // A later block of the same buffer overrules this one.
  void set_result(uint32_t block) {
    const std::optional<uint32_t> index = known_buffer(block);
    if (!index) return;
    Buffer& buffer = model_.buffers[*index];
    const calls::Change* change = last_change_[block];
    const uint64_t start = change != nullptr ? change->data : trace_.blocks[block].data;
    const bool is_whole = change == nullptr || change->operation < trace_.operations.size();
    buffer.result.clear();
    if (is_whole && (computed_.contains(*index) || altered_.contains(block)))
      buffer.result = {{start, start + buffer.bytes}};
    buffer.result_addresses = change != nullptr ? change->address_offsets : std::vector<uint64_t>();
    for (const calls::Address& address : trace_.blocks[block].addresses) {
      if (change == nullptr) buffer.result_addresses.push_back(address.at);
    }
  }

  calls::Trace& trace_;
  Model& model_;
  std::vector<uint32_t> root_of_;        // The first block of the same memory.
  std::map<uint32_t, uint32_t> latest_;  // By root.
  std::set<uint32_t> targets_;           // Roots that addresses in memory lead to.
  std::vector<std::optional<uint32_t>> buffer_of_;
  std::map<uint32_t, const calls::Change*> last_change_;
  std::map<std::pair<uint32_t, uint32_t>, Range> changed_;  // By operation and block.
  std::map<std::tuple<uint32_t, OperationKind, Buffer::Home>, uint32_t> host_buffers_;
  std::set<uint32_t> computed_;  // Buffers that may be written, even if with what they held.
  std::set<const Kernel*> kernels_seen_;
  std::set<uint32_t> replaced_;        // Roots that have later blocks.
  std::set<uint32_t> changed_so_far_;  // Buffers.
  std::set<uint32_t> altered_;         // Blocks that something other than an upload changed.
};

}  // namespace

std::string Model::read(const Contents& contents) const {
  std::string bytes;
  for (const Range& part : contents) {
    if (part.end > data.size() || part.begin > part.end) refuse({}, fmt::format("'{}' is cut short", data.path()));
    bytes.resize(bytes.size() + part.end - part.begin);
    data.read(part.begin, std::as_writable_bytes(std::span(bytes).last(part.end - part.begin)));
  }
  return bytes;
}

Model make_model(calls::Trace trace, const std::string& folder) {
  Model model{trace.gpu, trace.streams, Code(trace, folder), InputFile(join_path(trace.folder, calls::kDataFile))};
  ModelMaker(trace, model).make();
  describe_buffers(model);
  return model;
}

std::string name_of(const Step& step) {
  return step.kernel != nullptr ? plain_name(step.operation.launch.kernel) : std::string(name_of(step.operation.kind));
}

}  // namespace ptxrun::capture
