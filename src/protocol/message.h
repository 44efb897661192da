// A message is a struct and one list of its fields, from which both ends write and read it. These
// are only headers, since the probe links nothing of the tool.
#pragma once

#include "model/steps.h"
#include "model/text.h"

namespace gmd::inline protocol {

template <class T>
struct Message;

/// The list must name every field in order, or it does not compile.
#define GMD_MESSAGE(Type, name, ...)                                                              \
  template <>                                                                                     \
  struct Message<Type> {                                                                          \
    static constexpr std::string_view kName = #name;                                              \
    static constexpr std::string_view kFields = #__VA_ARGS__;                                     \
    static void visit([[maybe_unused]] auto& it, [[maybe_unused]] const auto& each) {             \
      __VA_OPT__(auto& [__VA_ARGS__] = it; [&](auto&... all) { (each(all), ...); }(__VA_ARGS__);) \
    }                                                                                             \
  };

template <class T>
concept IsMessage = requires { Message<std::remove_const_t<T>>::kName; };

/// Gives `put` the text of each plain value. It allocates nothing, so a signal handler may call it.
template <class T>
void write_value(const T& value, const auto& put) {
  if constexpr (IsMessage<T>) {
    Message<T>::visit(value, [&](const auto& field) { write_value(field, put); });
  } else if constexpr (std::same_as<T, Step>) {
    write_value(index_of(value), put);
  } else if constexpr (NamedEnum<T>) {
    put(name_of(value));
  } else if constexpr (std::integral<T>) {
    std::array<char, 24> digits{};
    put(std::string_view(digits.data(), std::to_chars(digits.begin(), digits.end(), +value).ptr));
  } else {
    put(std::string_view(value));
  }
}

/// Takes texts from `next`, and returns whether they were right for the type.
template <class T>
bool read_value(T& value, const auto& next) {
  const auto take = [&](const auto& parsed) {
    if (parsed) value = static_cast<T>(*parsed);
    return parsed.has_value();
  };
  if constexpr (IsMessage<T>) {
    bool sound = true;
    Message<T>::visit(value, [&](auto& field) { sound = read_value(field, next) && sound; });
    return sound;
  } else if constexpr (std::same_as<T, Step>) {
    const std::size_t index = to_number<std::size_t>(next()).value_or(SIZE_MAX);
    return index < all_steps().size() && take(std::optional(all_steps()[index]));
  } else if constexpr (NamedEnum<T>) {
    return take(parse_enum<T>(next()));
  } else if constexpr (std::integral<T>) {
    return take(to_number<decltype(+value)>(next()));
  } else {
    return take(std::optional(next()));
  }
}

}  // namespace gmd::inline protocol
