#include "support/json_writer.h"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

namespace verglas::json {

struct Writer::Output {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> writer{buffer};
};

Writer::Writer() : output_(std::make_unique<Output>()) {}

Writer::~Writer() = default;

void Writer::key(std::string_view key) { string(key); }

void Writer::string(std::string_view text) {
  output_->writer.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
}

void Writer::integer(std::int64_t number) { output_->writer.Int64(number); }

void Writer::raw(std::string_view json) {
  output_->writer.RawValue(json.data(), json.size(), rapidjson::kObjectType);
}

void Writer::members(const Unknown& unknown) {
  for (const auto& [name, value] : unknown.members) member(name, value);
}

std::string Writer::take() { return {output_->buffer.GetString(), output_->buffer.GetSize()}; }

void Writer::begin_object() { output_->writer.StartObject(); }
void Writer::end_object() { output_->writer.EndObject(); }
void Writer::begin_array() { output_->writer.StartArray(); }
void Writer::end_array() { output_->writer.EndArray(); }

}  // namespace verglas::json
