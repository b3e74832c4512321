// Values as bytes, to pass from a worker to its parent, to keep in the cache, and to make cache keys.
// The bytes only ever return to the very build of kernfit that wrote them, so the format is free to change.
//
// Numbers, enumerations, bit sets, strings, optionals, tuples, vectors, sets and maps work as they are. So
// does any plain struct of those: its members are found by structured binding, so none can be forgotten.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <type_traits>

namespace kernfit::base {
namespace detail {

template <class T>
concept BitSet = std::has_unique_object_representations_v<T> && requires(T value) { value | value; };
template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T> || BitSet<T>;
template <class T>
concept Optional = requires(T value) { value.has_value(); };
template <class T>
concept Container = requires(T value) { value.insert(value.end(), *value.begin()); };

template <class T>
struct Element {
  using type = typename T::value_type;
};
template <class Key, class Value>
struct Element<std::map<Key, Value>> {
  using type = std::pair<Key, Value>;
};

template <class T, class Visit>
void each_member(T& value, Visit visit) {
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc++26-extensions"
  auto& [... members] = value;
#pragma clang diagnostic pop
  (visit(members), ...);
}

template <class T>
void write(std::string& out, const T& value) {
  if constexpr (Scalar<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    write(out, value.size());
    out += value;
  } else if constexpr (Optional<T>) {
    write(out, value.has_value());
    if (value) write(out, *value);
  } else if constexpr (Container<T>) {
    write(out, value.size());
    for (const auto& element : value) write(out, element);
  } else {
    each_member(value, [&](const auto& member) { write(out, member); });
  }
}

template <class T>
T read(llvm::StringRef& in) {
  T value{};
  if constexpr (Scalar<T>) {
    std::memcpy(&value, in.begin(), sizeof value);
    in = in.drop_front(sizeof value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    const auto size = read<size_t>(in);
    value = in.take_front(size);
    in = in.drop_front(size);
  } else if constexpr (Optional<T>) {
    if (read<bool>(in)) value = read<typename T::value_type>(in);
  } else if constexpr (Container<T>) {
    for (auto count = read<size_t>(in); count > 0; --count)
      value.insert(value.end(), read<typename Element<T>::type>(in));
  } else {
    each_member(value, [&]<class Member>(Member& member) { member = read<Member>(in); });
  }
  return value;
}

}  // namespace detail

template <class... Values>
std::string to_bytes(const Values&... values) {
  std::string out;
  (detail::write(out, values), ...);
  return out;
}

// `bytes` must be what to_bytes made of a T; the cache's checksum sees to that.
template <class T>
T from_bytes(llvm::StringRef bytes) {
  return detail::read<T>(bytes);
}

}  // namespace kernfit::base
