#pragma once

#include "gateway/rest/call.h"

namespace verglas::rest {

Reply get_config(const Call& call);

Reply list_namespaces(const Call& call);
Reply create_namespace(const Call& call);
Reply load_namespace(const Call& call);
Reply namespace_exists(const Call& call);
Reply drop_namespace(const Call& call);
Reply update_namespace(const Call& call);

Reply list_tables(const Call& call);
Reply create_table(const Call& call);
Reply load_table(const Call& call);
Reply table_exists(const Call& call);
Reply commit_table(const Call& call);
Reply drop_table(const Call& call);
Reply rename_table(const Call& call);

}  // namespace verglas::rest
