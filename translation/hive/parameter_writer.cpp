#include "translation/hive/parameter_writer.h"

#include <algorithm>
#include <array>

#include "support/text/text.h"
#include "translation/hive/keys.h"

namespace verglas::hive {
namespace {

constexpr std::size_t max_parameter_key_length = 256;

/// These parameters say what the entry is, or make the metastore act. No property can set or remove them.
constexpr std::array<std::string_view, 13> protected_keys{pointer_key,
                                                          previous_pointer_key,
                                                          format_key,
                                                          handler_key,
                                                          provider_key,
                                                          translated_key,
                                                          "EXTERNAL",
                                                          "DO_NOT_UPDATE_STATS",
                                                          "metadata_hash",
                                                          "transactional",
                                                          "transactional_properties",
                                                          "transient_lastDdlTime",
                                                          owner_property};

bool is_protected(std::string_view key) {
  // MySQL compares keys without regard to case or trailing spaces.
  const auto normal = text::lower(text::trim(key));
  return normal.starts_with("verglas.") || std::ranges::any_of(protected_keys, [&](std::string_view known) {
           return text::equal_ignoring_case(normal, known);
         });
}

bool fits_in_bytes(std::string_view text, std::size_t longest) {
  return text.size() <= longest && text.find('\0') == std::string_view::npos;
}

}  // namespace

void ParameterWriter::set(std::string_view key, std::optional<std::string_view> value) {
  if (value && lookup(parameters_, key) == value) {
    // The entry already has this value, so the metastore can store it whatever its size.
    return;
  }
  if (value && fits_in_bytes(key, max_parameter_key_length) && fits_in_bytes(*value, max_value_size_)) {
    parameters_.insert_or_assign(std::string(key), std::string(*value));
  } else {
    erase_key(parameters_, key);
  }
}

void ParameterWriter::follow(const Properties& before, const Properties& after) {
  for (const auto& [key, value] : before) {
    if (!after.contains(key) && !is_protected(key)) remove(key);
  }
  for (const auto& [key, value] : after) {
    if (!is_protected(key)) set(key, value);
  }
}

}  // namespace verglas::hive
