#include "gateway/rest/handlers.h"
#include "translation/catalog/tables.h"

namespace verglas::rest {
namespace {

catalog::Identifier read_identifier(json::Value value) {
  json::Object in(value);
  catalog::Identifier id;
  in.required("namespace", id.space.levels);
  in.required("name", id.name);
  return id;
}

struct RenameRequest {
  catalog::Identifier source;
  catalog::Identifier destination;

  friend void decode(json::Value value, RenameRequest& request) {
    json::Object in(value);
    request.source = read_identifier(in.at("source"));
    request.destination = read_identifier(in.at("destination"));
  }
};

http::Response describe(const catalog::Table& table) {
  return ok([&](json::Writer& out) {
    if (!table.file.empty()) out.member("metadata-location", table.file);
    out.member("metadata", table.metadata);
  });
}

}  // namespace

Reply list_tables(const Call& call) {
  const auto names = TRY(catalog::list_tables(call.catalog, call.subject.space));
  return ok([&](json::Writer& out) {
    out.key("identifiers");
    out.array([&] {
      for (const auto& name : names) {
        out.object([&] {
          out.member("namespace", call.subject.space.levels);
          out.member("name", name);
        });
      }
    });
  });
}

Reply create_table(const Call& call) {
  auto request = TRY(call.body<iceberg::NewTable>());
  return describe(
      TRY(catalog::create_table(call.catalog, call.subject.space, std::move(request), call.deadline)));
}

Reply load_table(const Call& call) { return describe(TRY(catalog::load_table(call.catalog, call.subject))); }

Reply table_exists(const Call& call) {
  TRY(catalog::find_entry(call.catalog, call.subject));
  return no_content();
}

Reply commit_table(const Call& call) {
  const auto commit = TRY(call.body<iceberg::Commit>());
  return describe(TRY(catalog::commit_table(call.catalog, call.subject, commit, call.deadline)));
}

Reply drop_table(const Call& call) {
  if (TRY(call.flag("purgeRequested"))) {
    TRY(catalog::find_entry(call.catalog, call.subject));
    return fail(Fault::unsupported,
                "purgeRequested is not supported; without it the table is dropped and its files are kept");
  }
  TRY(catalog::drop_table(call.catalog, call.subject, call.deadline));
  return no_content();
}

Reply rename_table(const Call& call) {
  const auto request = TRY(call.body<RenameRequest>());
  TRY(catalog::rename_table(call.catalog, request.source, request.destination, call.deadline));
  return no_content();
}

}  // namespace verglas::rest
