#include "translation/iceberg/schema.h"

#include <set>

#include "support/json_reader.h"
#include "support/json_writer.h"

namespace verglas::iceberg {

bool equivalent(const Schema& a, const Schema& b) {
  const auto identifiers = [](const Schema& schema) {
    return std::set(schema.identifier_field_ids.begin(), schema.identifier_field_ids.end());
  };
  return a.fields == b.fields && identifiers(a) == identifiers(b);
}

void decode(json::Value value, Schema& schema) {
  json::Object in(value);
  in.at("type").one_of({"struct"});
  in.optional("schema-id", schema.id);
  in.optional("identifier-field-ids", schema.identifier_field_ids);
  in.required("fields", schema.fields);
  schema.unknown = in.rest();
}

void encode(json::Writer& out, const Schema& schema) {
  out.object([&] {
    out.member("type", "struct");
    out.member("schema-id", schema.id);
    if (!schema.identifier_field_ids.empty()) out.member("identifier-field-ids", schema.identifier_field_ids);
    out.member("fields", schema.fields);
    out.members(schema.unknown);
  });
}

}  // namespace verglas::iceberg
