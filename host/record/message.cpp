#include "record/message.h"

#include <cmath>

#include "record/fields.h"
#include "record/json.h"
#include "record/traits.h"

namespace ptxrun::record {
namespace {

// Goes through a value down to its strings and numbers, which `Pipe` either sends or receives.
template <typename Pipe, typename Value>
void carry(Pipe& pipe, Value& value);

template <typename Pipe, typename Object>
struct MemberCarrier {
  Pipe& pipe;
  Object& object;

  void always(const char* /*key*/, auto member) { carry(pipe, object.*member); }
  void optional(const char* /*key*/, auto member) { carry(pipe, object.*member); }
};

template <typename Pipe, typename Value>
void carry(Pipe& pipe, Value& value) {
  using Plain = std::remove_const_t<Value>;
  if constexpr (kIsList<Plain>) {
    pipe.size(value);
    for (auto& item : value) carry(pipe, item);
  } else if constexpr (kIsOptional<Plain>) {
    if (pipe.presence(value)) carry(pipe, *value);
  } else if constexpr (std::is_same_v<Plain, NamedValues::value_type>) {
    pipe.text(value.first);
    pipe.text(value.second);
  } else if constexpr (std::is_same_v<Plain, std::string>) {
    pipe.text(value);
  } else if constexpr (std::is_class_v<Plain>) {
    MemberCarrier<Pipe, Value> members{pipe, value};
    list_fields(members, &value);
  } else {
    pipe.scalar(value);
  }
}

struct MessageSender {
  std::string bytes;

  void scalar(auto value) { bytes.append(reinterpret_cast<const char*>(&value), sizeof value); }
  void scalar(double value) { scalar<double>(std::isfinite(value) ? value : INFINITY); }
  void size(const auto& items) { scalar(items.size()); }
  bool presence(const auto& value) {
    scalar(value.has_value());
    return value.has_value();
  }
  void text(const std::string& value) {
    const std::string saved = as_saved(value);
    size(saved);
    bytes += saved;
  }
};

struct MessageReceiver {
  std::string_view bytes;

  template <typename Value>
  Value next() {
    Value value{};
    bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
    bytes = bytes.substr(sizeof value);
    return value;
  }
  template <typename Value>
  void scalar(Value& value) {
    value = next<Value>();
  }
  void size(auto& items) { items.resize(next<size_t>()); }
  bool presence(auto& value) {
    if (next<bool>()) value.emplace();
    return value.has_value();
  }
  void text(std::string& value) {
    const auto length = next<size_t>();
    value = bytes.substr(0, length);
    bytes = bytes.substr(length);
  }
};

}  // namespace

std::string to_message(const Record& record) {
  MessageSender sender;
  carry(sender, record);
  return std::move(sender.bytes);
}

Record from_message(std::string_view message) {
  Record record;
  MessageReceiver receiver{message};
  carry(receiver, record);
  return record;
}

}  // namespace ptxrun::record
