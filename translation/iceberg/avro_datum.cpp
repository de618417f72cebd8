#include "translation/iceberg/avro_datum.h"

namespace verglas::iceberg::avro {
namespace {

constexpr std::size_t most_values_per_byte = 4;

void ignore(Datum& /*datum*/) {}

}  // namespace

Input::Input(std::string_view bytes)
    : rest_(bytes), values_left_(most_values_per_byte * (bytes.size() + 1)) {}

std::string_view Input::take(std::size_t size) {
  if (size > rest_.size()) throw Malformed("it is cut short");
  const auto taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

// Seven bits a byte, lowest first, with the sign in the lowest bit of all.
std::int64_t Input::integer() {
  std::uint64_t bits = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const std::uint64_t byte = static_cast<unsigned char>(take(1).front());
    bits |= (byte & 0x7FU) << shift;
    if (byte < 0x80U) return static_cast<std::int64_t>((bits >> 1U) ^ (0 - (bits & 1U)));
  }
  throw Malformed("a number is longer than 64 bits");
}

std::size_t Input::length() {
  const auto number = integer();
  if (number < 0) throw Malformed("a length is negative");
  return static_cast<std::size_t>(number);
}

void Input::each_item(const std::function<void()>& read_item) {
  for (auto count = integer(); count != 0; count = integer()) {
    if (count < 0) length();  // A negative count is followed by the size of its items.
    for (; count != 0; count += count < 0 ? 1 : -1) {
      const auto size_before = rest_.size();
      read_item();
      if (rest_.size() == size_before) throw Malformed("an array's items are empty");
    }
  }
}

void Input::count_value() {
  if (values_left_-- == 0) throw Malformed("it claims more values than its bytes can hold");
}

void Datum::visit(Input& input, const Type& type, const std::function<void(Datum&)>& use) {
  input.count_value();
  if (type.kind == Kind::choice) {
    const auto branch = input.length();
    if (branch >= type.parts.size()) throw Malformed("a union has no such branch");
    return visit(input, *type.parts[branch].type, use);
  }
  Datum datum(input, type);
  use(datum);
  if (!datum.is_read_) datum.skip();
}

std::string_view Datum::string() {
  start_reading(Kind::bytes);
  return input_.bytes();
}

void Datum::each_field(const std::function<void(FieldId, Datum&)>& use) {
  start_reading(Kind::record);
  for (const auto& field : type_.parts) {
    visit(input_, *field.type, [&](Datum& value) {
      if (field.id) use(*field.id, value);
    });
  }
}

void Datum::start_reading(Kind kind) {
  if (type_.kind != kind) throw Malformed("a field has another type than Iceberg gives it");
  is_read_ = true;
}

void Datum::skip() {
  const auto skip_parts = [this] {
    if (type_.kind == Kind::map) input_.bytes();
    for (const auto& part : type_.parts) visit(input_, *part.type, ignore);
  };
  switch (type_.kind) {
    case Kind::fixed: input_.take(type_.size); return;
    case Kind::integer: input_.integer(); return;
    case Kind::bytes: input_.bytes(); return;
    case Kind::record: return skip_parts();
    case Kind::array:
    case Kind::map: return input_.each_item(skip_parts);
    case Kind::choice: return;  // `visit` has chosen.
  }
}

}  // namespace verglas::iceberg::avro
