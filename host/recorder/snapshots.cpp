#include "recorder/snapshots.h"

#include <algorithm>
#include <cstring>

#include "base/hash.h"
#include "base/text.h"
#include "cuda/errors.h"

namespace ptxrun::recorder {
namespace {

uint64_t word_at(std::string_view bytes, uint64_t offset) {
  uint64_t word = 0;
  std::memcpy(&word, bytes.data() + offset, sizeof word);
  return word;
}

// From the first byte that differs to just after the last.
std::pair<uint64_t, uint64_t> difference(std::string_view a, std::string_view b) {
  constexpr uint64_t kStride = 4096;
  uint64_t begin = 0;
  uint64_t end = a.size();
  while (a.substr(begin, kStride) == b.substr(begin, kStride)) begin += kStride;
  while (a[begin] == b[begin]) ++begin;
  while (end > kStride && a.substr(end - kStride, kStride) == b.substr(end - kStride, kStride)) end -= kStride;
  while (a[end - 1] == b[end - 1]) --end;
  return {begin, end};
}

}  // namespace

void Snapshots::make_room(uint64_t bytes) const {
  if (trace_.stored_bytes() + bytes <= most_bytes_) return;
  throw Error(Status::error,
              fmt::format("{} of data and {} more would pass the limit of {}", format_bytes(trace_.stored_bytes()),
                          format_bytes(bytes), format_bytes(most_bytes_)),
              "choose fewer launches with --kernel, --skip and --count (--list shows them), or raise --max-size");
}

std::string_view Snapshots::read(const Extent& extent) {
  if (extent.kind == Extent::Kind::pinned) return {reinterpret_cast<const char*>(extent.address), extent.bytes};
  if (reading_.size() < extent.bytes) reading_.resize(extent.bytes);
  check(driver_, driver_.MemcpyDtoHAsync(reading_.data(), extent.address, extent.bytes, nullptr), "reading memory");
  check(driver_, driver_.StreamSynchronize(nullptr), "reading memory");
  return {reading_.data(), extent.bytes};
}

uint64_t Snapshots::store_once(std::string_view bytes) {
  const std::pair key(content_hash(bytes), bytes.size());
  if (const auto known = stored_.find(key); known != stored_.end()) return known->second;
  make_room(bytes.size());
  return stored_[key] = trace_.store(bytes);
}

calls::Place Snapshots::reach(const Extent& extent, uint64_t address) {
  const bool is_new = !shadows_.contains(extent.serial);
  if (is_new && extent.bytes > most_bytes_) {
    throw Error(Status::error,
                fmt::format("one allocation of {} would pass the limit of {}", format_bytes(extent.bytes),
                            format_bytes(most_bytes_)),
                "raise --max-size; if it is a framework's pool, turn that off, as "
                "XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async does for JAX");
  }
  Shadow& shadow = shadows_[extent.serial];
  if (!std::exchange(shadow.is_reached, true)) {
    reached_.push_back(&shadow);
    if (const std::string_view now = read(extent); is_new || now != shadow.bytes) {
      const calls::Block block{.bytes = extent.bytes,
                               .data = store_once(now),
                               .symbol = extent.symbol,
                               .module = extent.image ? modules_.index_of(extent.image) : 0,
                               .is_mapped = extent.kind == Extent::Kind::pinned,
                               .is_fresh = is_new && addresses_.is_fresh(extent),
                               .replaces = is_new ? -1 : int64_t{shadow.block}};
      shadow = {extent, block_count_++, std::string(now), find_addresses(now, AddressSpace::Source::data), {}, block,
                true};
    }
  }
  return {shadow.block, address - extent.address};
}

std::vector<uint64_t> Snapshots::find_addresses(std::string_view bytes, AddressSpace::Source source) {
  std::vector<uint64_t> offsets;
  for (uint64_t at = 0; at + sizeof(uint64_t) <= bytes.size(); at += sizeof(uint64_t)) {
    if (addresses_.find(word_at(bytes, at), source) != nullptr) offsets.push_back(at);
  }
  return offsets;
}

std::vector<calls::Address> Snapshots::reach_at(std::string_view bytes, const std::vector<uint64_t>& offsets,
                                                AddressSpace::Source source) {
  std::vector<calls::Address> addresses;
  for (const uint64_t at : offsets) {
    const uint64_t word = word_at(bytes, at);
    if (const Extent* target = addresses_.find(word, source)) addresses.push_back({at, reach(*target, word)});
  }
  return addresses;
}

std::vector<calls::Address> Snapshots::reach_addresses(std::string_view bytes, AddressSpace::Source source) {
  return reach_at(bytes, find_addresses(bytes, source), source);
}

std::vector<uint32_t> Snapshots::seal(uint32_t operation) {
  const size_t direct_count = reached_.size();
  std::vector<uint32_t> indirect;
  for (size_t next = 0; next < reached_.size(); ++next) {
    Shadow& shadow = *reached_[next];
    if (next >= direct_count) indirect.push_back(shadow.block);
    std::vector<calls::Address> addresses = reach_at(shadow.bytes, shadow.address_offsets, AddressSpace::Source::data);
    if (!shadow.unannounced) continue;
    shadow.unannounced->operation = operation;
    shadow.unannounced->addresses = std::move(addresses);
  }
  for (Shadow* shadow : reached_) {
    if (const auto block = std::exchange(shadow->unannounced, std::nullopt)) trace_.write(*block);
  }
  return indirect;
}

void Snapshots::save_changes(uint32_t operation) {
  for (Shadow* shadow : reached_) save_change(*shadow, operation);
  abandon();
  if (shadows_.size() < next_pruning_) return;
  std::erase_if(shadows_, [&](const auto& entry) {
    const Extent* live = addresses_.find(entry.second.extent.address, AddressSpace::Source::data);
    return live == nullptr || live->serial != entry.first;
  });
  next_pruning_ = shadows_.size() + shadows_.size() / 8 + 1;
}

void Snapshots::abandon() {
  for (Shadow* shadow : std::exchange(reached_, {})) shadow->is_reached = false;
}

void Snapshots::save_change(Shadow& shadow, uint32_t operation) {
  const std::string_view now = read(shadow.extent);
  if (now == shadow.bytes) return;
  const auto [begin, end] = difference(now, shadow.bytes);
  const std::string_view changed = now.substr(begin, end - begin);
  // What is left of an address, under a shorter value, differs in a replay too.
  std::erase_if(shadow.address_offsets, [&](uint64_t at) {
    const uint64_t flipped = word_at(now, at) ^ word_at(shadow.bytes, at);
    return flipped >> 32 != 0 && flipped << 32 != 0;
  });
  std::vector<uint64_t> offsets;
  std::ranges::set_union(shadow.address_offsets, find_addresses(now, AddressSpace::Source::data),
                         std::back_inserter(offsets));
  shadow.address_offsets = std::move(offsets);
  std::ranges::copy(changed, shadow.bytes.begin() + static_cast<int64_t>(begin));
  if (!shadow.final_data) shadow.final_data = trace_.store(now);
  // The change comes first, so that a reader knows of data that a kill has left half written.
  trace_.write(calls::Change{operation, shadow.block, begin, end, *shadow.final_data, shadow.address_offsets});
  trace_.overwrite(*shadow.final_data + begin, changed);
}

}  // namespace ptxrun::recorder
