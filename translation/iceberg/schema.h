#pragma once

#include <vector>

#include "translation/iceberg/type.h"

namespace verglas::iceberg {

struct Schema {
  SchemaId id{};
  std::vector<Field> fields;
  std::vector<FieldId> identifier_field_ids;
  json::Unknown unknown;
};

/// Equal but for their ids.
bool equivalent(const Schema& a, const Schema& b);

void decode(json::Value value, Schema& schema);
void encode(json::Writer& out, const Schema& schema);

}  // namespace verglas::iceberg
