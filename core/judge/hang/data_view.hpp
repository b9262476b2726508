// One way to read a pickle and a JSON document. A value that is absent, or of another type, reads as empty.
#pragma once

#include "fabricgate/json.hpp"
#include "judge/hang/pickle.hpp"

namespace fabricgate::judge {

class DataView {
 public:
  DataView() = default;
  explicit DataView(const Json& json) : json_(&json) {}
  explicit DataView(const Pickle::Value& value) : value_(&value) {}

  // The number of items in a list, or of keys in a dictionary.
  std::size_t size() const {
    if (json_ != nullptr) return json_->is_structured() ? json_->size() : 0;
    return container() == nullptr ? 0 : container()->items.size() / (is_dictionary() ? 2 : 1);
  }

  bool is_dictionary() const {
    return json_ != nullptr ? json_->is_object() : container() != nullptr && container()->is_dictionary;
  }

  // A list's item, or a dictionary's value.
  DataView at(std::size_t index) const {
    if (index >= size()) return {};
    if (json_ == nullptr) return DataView(container()->items[is_dictionary() ? 2 * index + 1 : index]);
    return DataView(is_dictionary() ? member(index).second : (*json_)[index]);
  }

  // `index` must be below the size of a dictionary.
  std::string_view key_at(std::size_t index) const {
    return json_ != nullptr ? std::string_view(member(index).first) : DataView(container()->items[2 * index]).text();
  }

  // Only the first keys are searched, so that a huge dictionary which a pickle repeats costs no time.
  DataView operator[](std::string_view key) const {
    constexpr std::size_t most_keys = 64;
    const std::size_t keys = is_dictionary() ? std::min(size(), most_keys) : 0;
    for (std::size_t index = 0; index < keys; ++index) {
      if (key_at(index) == key) return at(index);
    }
    return {};
  }

  std::string_view text() const {
    if (json_ != nullptr) return json_->is_string() ? json_->get_ref<const std::string&>() : std::string_view();
    const auto* text = std::get_if<std::string_view>(value_);
    return text == nullptr ? std::string_view() : *text;
  }

  // A count, from 0 up to far more than any real one. A boolean is 0 or 1.
  std::optional<std::int64_t> count() const {
    constexpr std::int64_t largest = std::int64_t{1} << 62U;
    std::int64_t value = -1;
    if (const auto* number = std::get_if<std::int64_t>(value_)) value = *number;
    if (json_ != nullptr && json_->is_number_integer()) value = json_->get<std::int64_t>();
    if (json_ != nullptr && json_->is_boolean()) value = json_->get<bool>() ? 1 : 0;
    return value >= 0 && value < largest ? std::optional(value) : std::nullopt;
  }

 private:
  const Pickle::Container* container() const {
    const auto* container = std::get_if<Pickle::Container*>(value_);
    return container == nullptr ? nullptr : *container;
  }

  const Json::object_t::value_type& member(std::size_t index) const {
    return *(json_->get_ref<const Json::object_t&>().begin() + static_cast<std::ptrdiff_t>(index));
  }

  const Json* json_ = nullptr;
  const Pickle::Value* value_ = nullptr;
};

}  // namespace fabricgate::judge
