#include "sim/exec/races.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sim/exec/block.h"
#include "sim/failure.h"

namespace ptxrun::sim {

RaceCheck::RaceCheck(Block& block, const Survey& survey)
    : block_(block),
      survey_(survey),
      ordering_(block.warps().size()),
      words_(ceil_div(block.shared_memory().size(), kWordBytes)) {}

Ordering& RaceCheck::ordering() {
  if (ordering_.now() == std::numeric_limits<Ordering::Time>::max()) {
    std::ranges::fill(words_, Word{});
    ordering_ = Ordering(block_.warps().size());
    ordering_.restart();
  }
  return ordering_;
}

void RaceCheck::check(Warp& warp, const Footprint& footprint, const Site& site) {
  if (site.is_warp_wide) ordering().join_lanes(warp, kAllLanes);
  const auto bits = static_cast<uint16_t>(warp.index() * kLanes | (site.is_strong ? Stamp::kStrong : 0));
  const Visit visit{warp, footprint, site, ordering_.known_to(warp.index()), {ordering_.now(), site.number, bits}};
  footprint.use == Use::read ? check_reads(visit) : check_writes(visit);
  if (site.is_warp_wide) ordering().join_lanes(warp, kAllLanes);
}

// Calls `action(word, stamp)` for each word that each of `lanes` touches.
template <typename Action>
void RaceCheck::for_each_word(const Visit& visit, Mask lanes, Action action) {
  Word* const words = words_.data();
  const uint64_t* const offsets = visit.footprint.offsets;
  const uint64_t size = visit.footprint.size;
  const Stamp common = visit.stamp;
  for_each_lane(lanes, [&](unsigned lane) {
    const auto stamp = [&](unsigned bytes) {
      return Stamp{common.time, common.site, static_cast<uint16_t>(common.bits | lane | bytes << Stamp::kBytesShift)};
    };
    uint64_t at = offsets[lane];
    if (size == kWordBytes && at % kWordBytes == 0) return action(words[at / kWordBytes], stamp(0xF));
    for (const uint64_t end = at + size; at < end;) {
      const uint64_t count = std::min(end - at, kWordBytes - at % kWordBytes);
      action(words[at / kWordBytes], stamp(((1U << count) - 1) << at % kWordBytes));
      at += count;
    }
  });
}

[[gnu::flatten]] void RaceCheck::check_reads(const Visit& visit) {
  Mask lanes = visit.footprint.lanes;
  // A word has room for two readers.
  if (visit.footprint.pattern == Pattern::uniform) lanes = bit_of(first_lane(lanes)) | std::bit_floor(lanes);
  const Ordering::Clock& known = visit.known;
  const bool leaves_trace = visit.site.leaves_trace;
  for_each_word(visit, lanes, [&](Word& word, Stamp stamp) {
    if (!word.write.is_before(known) && (word.write.bits & Stamp::kKeptValue) == 0 && races(word.write, stamp))
      report(visit, word, word.write, true, stamp);
    if (leaves_trace) (word.first_read.is_before(known) ? word.first_read : word.last_read) = stamp;
  });
}

[[gnu::flatten]] void RaceCheck::check_writes(const Visit& visit) {
  const bool knows_values = visit.site.stored_elements > 0;
  // Copies and matrix stores often write the same data twice, and their values are not at hand.
  const bool may_repeat = !knows_values && visit.footprint.use == Use::write;
  const Ordering::Clock& known = visit.known;
  for_each_lane(visit.footprint.lanes, [&](unsigned lane) {
    const bool keeps_value = knows_values && !store_early(visit, lane);
    for_each_word(visit, bit_of(lane), [&](Word& word, Stamp stamp) {
      const bool meets_write = !word.write.is_before(known) && races(word.write, stamp);
      if (keeps_value || (may_repeat && meets_write)) {
        stamp.bits |= Stamp::kKeptValue;
      } else {
        if (meets_write) report(visit, word, word.write, true, stamp);
        for (const Stamp read : {word.first_read, word.last_read}) {
          if (!read.is_before(known) && races(read, stamp)) report(visit, word, read, false, stamp);
        }
      }
      // An atomic would hide a recent plain store from the other atomics.
      const bool hides = (stamp.bits & ~word.write.bits & Stamp::kStrong) != 0 && !word.write.is_before(known);
      if (!hides) word.write = stamp;
    });
  });
}

// Does a lane's store ahead of its handler, so that the next lane's can be compared with it. Returns whether it
// changed anything.
bool RaceCheck::store_early(const Visit& visit, unsigned lane) {
  const Op& op = visit.footprint.op;
  std::byte* place = block_.shared_memory().data() + visit.footprint.offsets[lane];
  const unsigned count = visit.site.stored_elements;
  bool changes = false;
  const auto store = [&]<typename T, typename Lane>(T, Lane) {
    for (unsigned element = 0; element < count; ++element, place += sizeof(T)) {
      const auto value = static_cast<T>(visit.warp.source<Lane>(op.slots[element])[lane]);
      changes |= std::memcmp(place, &value, sizeof value) != 0;
      std::memcpy(place, &value, sizeof value);
    }
  };
  const uint64_t size = visit.footprint.size >> std::countr_zero(count);
  if (size == 1) store(uint8_t{}, uint32_t{});
  if (size == 2) store(uint16_t{}, uint32_t{});
  if (size == 4) store(uint32_t{}, uint32_t{});
  if (size == 8) store(uint64_t{}, uint64_t{});
  return changes;
}

bool RaceCheck::races(Stamp earlier, Stamp later) const {
  const unsigned both = earlier.bits & later.bits;
  return (both & Stamp::kByteBits) != 0 && (both & Stamp::kStrong) == 0 &&
         !ordering_.precedes(earlier.time, earlier.thread(), later.thread());
}

[[gnu::noinline]] void RaceCheck::report(const Visit& visit, const Word& word, Stamp earlier, bool wrote,
                                         Stamp later) const {
  const auto name = [&](Stamp stamp) {
    return format_index(block_.warps()[stamp.thread() / kLanes].thread_index(stamp.thread() % kLanes));
  };
  const unsigned bytes = (earlier.bits & later.bits & Stamp::kByteBits) >> Stamp::kBytesShift;
  const uint64_t offset = static_cast<uint64_t>(&word - words_.data()) * kWordBytes + first_lane(bytes);
  const char* const verb = wrote ? "wrote" : "read";
  Diagnostic other = block_.diagnose(Severity::note, Op{.instruction = survey_.instruction_at(earlier.site)},
                                     fmt::format("thread {} {} it here", name(earlier), verb));
  const bool in_one_warp = earlier.thread() / kLanes == later.thread() / kLanes;
  Diagnostic cause = block_.diagnose(
      Severity::error, visit.footprint.op,
      fmt::format("{}, thread {}: race: {} byte {} of shared memory, which thread {} {} at line {} with no barrier "
                  "between them",
                  block_.describe(), name(later), verb_of(visit.footprint.use), offset, name(earlier), verb,
                  other.line),
      fmt::format("{}; --no-race-check turns this check off",
                  in_one_warp ? "a warp's threads need not run in step: order them with __syncwarp() (bar.warp.sync)"
                              : "order the two with __syncthreads() (bar.sync)"));
  throw KernelError(CUDA_ERROR_LAUNCH_FAILED, Error(Status::fault, {std::move(cause), std::move(other)}));
}

}  // namespace ptxrun::sim
