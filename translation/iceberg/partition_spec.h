#pragma once

#include <string>
#include <vector>

#include "translation/iceberg/transform.h"

namespace verglas::iceberg {

inline constexpr std::int32_t first_partition_field_id = 1000;
inline constexpr FieldId no_partition_field{first_partition_field_id - 1};

struct PartitionField {
  FieldId id{};
  std::string name;
  Transform transform;
  json::Unknown unknown;
};

struct PartitionSpec {
  SpecId id{};
  std::vector<PartitionField> fields;
  json::Unknown unknown;

  FieldId highest_field_id() const;
};

/// Equal but for their own ids and their fields' ids.
bool equivalent(const PartitionSpec& a, const PartitionSpec& b);

/// The rules that Java applies to every spec of a table, old ones included, whenever it loads the table.
Result<void> check_names(const PartitionSpec& spec, const SchemaIndex& schema);

/// Whether data can be written with this spec and that schema.
Result<void> check_usable(const PartitionSpec& spec, const SchemaIndex& schema);

/// From a list in which all fields have an id or none has; they are then counted from 1000.
std::vector<PartitionField> read_partition_fields(json::Value list);

/// Throws unless each field of the JSON `spec` has an id, as a file must have from format 2 on.
void require_field_ids(json::Value spec);

void decode(json::Value value, PartitionSpec& spec);
void encode(json::Writer& out, const PartitionField& field);
void encode(json::Writer& out, const PartitionSpec& spec);

}  // namespace verglas::iceberg
