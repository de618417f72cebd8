#pragma once

#include <functional>
#include <stdexcept>
#include <string_view>

#include "translation/iceberg/avro_schema.h"

namespace verglas::iceberg::avro {

/// Thrown for bytes that are not what the schema says. `read_records` turns it into an `Error`.
struct Malformed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Avro's binary encoding, read front to back. Nothing is allocated by a length that the input claims.
class Input {
 public:
  explicit Input(std::string_view bytes);

  bool at_end() const { return rest_.empty(); }

  std::string_view take(std::size_t size);
  std::int64_t integer();
  std::size_t length();
  std::string_view bytes() { return take(length()); }

  /// Calls `read_item` for each item of an array or a map.
  void each_item(const std::function<void()>& read_item);

  /// Counts one value. Some take no bytes, so without this a few bytes could claim billions of them.
  void count_value();

 private:
  std::string_view rest_;
  std::size_t values_left_;
};

/// The next value of an `Input`. It can be read once, and only within the call that hands it over.
class Datum {
 public:
  /// Hands the next value to `use`, and then skips it if `use` has not read it.
  static void visit(Input& input, const Type& type, const std::function<void(Datum&)>& use);

  std::string_view string();

  /// Hands over each of a record's fields that has an id. Writers differ in names and in order.
  void each_field(const std::function<void(FieldId, Datum&)>& use);

 private:
  Datum(Input& input, const Type& type) : input_(input), type_(type) {}

  void start_reading(Kind kind);
  void skip();

  Input& input_;
  const Type& type_;  ///< Of a union, the branch that was written.
  bool is_read_ = false;
};

}  // namespace verglas::iceberg::avro
