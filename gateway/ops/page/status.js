// Draws the overview from status.json, and switches to the view that the address names after its `#`.

import { duration, figures, link, make, milliseconds, number, percent, table, textTable } from "./parts.js";
import { viewOf } from "./tables.js";

const REFRESH_MS = 2000;
const MOST_NAMESPACES = 200;
const OVERVIEW_TIMEOUT_MS = 5000;
const VIEW_TIMEOUT_MS = 25000;
const TYPING_PAUSE_MS = 300;
const HIDDEN = "(hidden)";
const COMMIT_MODES = {
  lock_and_condition: "Lock and swap",
  lock: "Lock alone",
  condition: "Swap alone",
  refused: "Refused",
  untested: "Not yet known",
};

function bar(dimension, share) {
  const node = make("div");
  node.style[dimension] = `${100 * share}%`;
  return node;
}

function finding(title, found, ago, draw) {
  if (!found) return [make("h3", title), make("p.quiet", "Looking…")];
  const heading = make("h3", `${title} `, make("small", `as of ${ago(found.found_ms)}`));
  return [heading, ...(found.error ? [make("p.bad", found.error)] : draw(found.rows))];
}

function drawTraffic(traffic) {
  const peak = Math.max(0, ...traffic.recent_rates);
  return make(
    "section",
    make("h2", "Requests ", make("small", "to this replica, in the last minute")),
    figures(
      ["Per second", number(traffic.requests_per_second)],
      ["Median", milliseconds(traffic.median_seconds)],
      ["99th percentile", milliseconds(traffic.p99_seconds)],
      ["Failed (5xx)", percent(traffic.failed_share)],
      ["Cache hits", percent(traffic.cache_hit_share)],
    ),
    make("div.chart", ...traffic.recent_rates.map((rate) => bar("height", rate / peak || 0))),
    make("small", `The last five minutes, with a peak of ${number(peak)} a second`),
  );
}

const icebergTables = (count) => count.rest + count.thrift;
const toMove = (count) => icebergTables(count) + count.other - count.iceberg_views;

function drawHiveTables(counts, catalog) {
  const all = counts.reduce((sum, count) => sum + count.hive_table_count, 0);
  if (!all) return [];
  const verdict = (can) => (can ? make("span.good", "Yes") : make("span.bad", "No"));
  const draw = (count) => (hive) => [
    count.namespace === null
      ? `${HIDDEN}.${hive.name}`
      : link(`${count.namespace}.${hive.name}`, { catalog, namespace: count.namespace, table: hive.name }),
    hive.file_format,
    hive.owner,
    make("span.prose", hive.location),
    verdict(hive.can_serve),
    verdict(hive.can_convert),
    make("span.prose", hive.refusal ?? ""),
  ];
  const rows = counts.flatMap((count) => count.hive_tables.map(draw(count)));
  return [
    make("h3", "Hive tables ", make("small", `${number(rows.length)} of ${number(all)}`)),
    rows.length ? textTable(["Table", "Files", "Owner", "Location", "Serve", "Convert", "Why not"], rows) : "",
    make("small", "To judge every table by its files too, run ", make("code", "verglas tables --read-files")),
  ];
}

function drawCensus(rows, catalog) {
  if (!rows.length) return [make("p.quiet", "The metastore has no tables.")];
  const draw = (count) => {
    const share = count.rest / toMove(count);
    const gauge = make("div.share", make("div.track", bar("width", share || 0)), make("span", percent(share)));
    const name = count.namespace === null ? HIDDEN : link(count.namespace, { catalog, namespace: count.namespace });
    return [name, number(count.rest), number(count.thrift), number(count.other), gauge];
  };
  const drawFailure = (row) => make("p.bad", `${row.namespace ?? HIDDEN} is not counted: ${row.error}`);
  const failed = rows.filter((row) => row.error);
  const counted = rows.filter((row) => !row.error);
  const largest = counted.sort((a, b) => toMove(b) - toMove(a)).slice(0, MOST_NAMESPACES);
  const hidden = counted.length - largest.length;
  return [
    table(["Namespace", "REST", "Thrift", "Hive and views", "Share on REST"], largest.map(draw)),
    hidden ? make("p.quiet", `${number(hidden)} smaller namespaces are in status.json.`) : "",
    ...failed.slice(0, MOST_NAMESPACES).map(drawFailure),
    ...drawHiveTables(counted, catalog),
  ];
}

function drawLocks(rows, ago) {
  if (!rows.length) return [make("p.quiet", "None.")];
  const draw = (lock) => [
    make("span.bad", lock.on ?? HIDDEN),
    String(lock.id),
    lock.owner ?? HIDDEN,
    ago(lock.last_heartbeat_ms),
  ];
  return [
    table(["On", "Id", "Owner", "Last heartbeat"], rows.map(draw)),
    make("small", "Once its owner is gone, release a lock with ", make("code", "verglas locks --release ID")),
  ];
}

function drawHealth(catalog) {
  if (catalog.metastore?.error) return make("span.bad", "Down");
  if (catalog.metastore_is_silent) return make("span.bad", "Not answering");
  return catalog.metastore ? make("span.good", "Up") : "–";
}

function drawCatalog(catalog, ago) {
  const total = (count) => catalog.census?.rows?.reduce((sum, row) => sum + count(row), 0);
  const census = (rows) => drawCensus(rows, catalog.name);
  const mode = make(catalog.commit_mode === "refused" ? "span.bad" : "span", COMMIT_MODES[catalog.commit_mode]);
  return make(
    "section",
    make("h2", `Catalog ${catalog.name} `, make("small", link("All namespaces", { catalog: catalog.name }))),
    figures(
      ["Metastore", drawHealth(catalog)],
      ["Commit mode", mode],
      ["Iceberg tables", number(total(icebergTables))],
      ["Hive tables and views", number(total(toMove) - total(icebergTables))],
      ["Last written over REST", percent(total((row) => row.rest) / total(toMove))],
    ),
    catalog.metastore?.error ? make("p.bad", catalog.metastore.error) : "",
    ...("census" in catalog ? finding("Who last wrote each table", catalog.census, ago, census) : []),
    ...finding("Stuck locks", catalog.stuck_locks, ago, (rows) => drawLocks(rows, ago)),
  );
}

function drawRollout(rollout, ago) {
  const warnings = rollout.unenforced_catalogs.map(
    (name) => `The catalog ${name} has "enforce: false", so every caller may do everything in it.`,
  );
  if (rollout.anonymous) warnings.push('"auth.anonymous" is set, so requests without credentials are served.');
  if (!warnings.length) return "";
  const draw = (caller) => [
    caller.peer ? `${caller.user} at ${caller.peer}` : caller.user,
    caller.client || "(no name)",
    caller.catalog,
    caller.cause === "anonymous" ? "Sends no credentials" : "Would be denied",
    number(caller.requests),
    `${caller.last_action}, ${ago(caller.last_ms)}`,
    make("code", caller.last_request_id),
  ];
  const rows = [...rollout.callers].sort((a, b) => b.last_ms - a.last_ms).map(draw);
  return make(
    "section",
    make("h2", "Access control is not fully on"),
    ...warnings.map((warning) => make("p.bad", warning)),
    make("h3", "Callers that would break ", make("small", "of this replica, since it started")),
    make("p.quiet", "A caller stays listed after you have fixed it, so check the time of its last request."),
    rows.length
      ? textTable(["Caller", "Client", "Catalog", "Why", "Requests", "Last request", "Its id in the audit log"], rows)
      : make("p.quiet", "None yet."),
  );
}

function drawClients(clients, ago) {
  const draw = (client) => [client.name || "(no name)", number(client.requests), ago(client.last_ms)];
  const rows = [...clients].sort((a, b) => b.requests - a.requests).map(draw);
  return make(
    "section",
    make("h2", "Clients ", make("small", "of this replica, since it started")),
    rows.length ? table(["Client", "Requests", "Last seen"], rows) : make("p.quiet", "None yet."),
  );
}

const main = document.querySelector("main");
const tokenInput = document.querySelector("#login input");
const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
// Each load gets a number, so that a late answer cannot replace a later view.
let latestLoad = 0;
let timer;

async function get(path, timeoutMs) {
  const token = tokenInput.value.trim();
  // A header cannot hold other characters, and no token has them.
  const headers = /^[!-~]+$/.test(token) ? { Authorization: `Bearer ${token}` } : {};
  return fetch(path, { headers, signal: AbortSignal.timeout(timeoutMs) })
    .then((response) => response.json())
    .catch(() => null);
}

function drawHeader(status) {
  document.querySelector("#offline").hidden = status !== null;
  if (!status) return;
  const uptime = duration(status.now_ms - status.started_ms);
  document.querySelector("#gateway").textContent = `${status.version} on ${status.host}, up for ${uptime}`;
  document.querySelector("#login").hidden = !status.catalogs.some((catalog) => catalog.names_need_login);
}

function drawOverview(status) {
  const ago = (time) => `${duration(status.now_ms - time)} ago`;
  const focused = main.contains(document.activeElement) && document.activeElement.hash;
  main.replaceChildren(
    drawRollout(status.rollout, ago),
    drawTraffic(status.traffic),
    ...status.catalogs.map((catalog) => drawCatalog(catalog, ago)),
    drawClients(status.clients, ago),
  );
  [...main.querySelectorAll("a")].find((each) => each.hash === focused)?.focus({ preventScroll: true });
}

async function refreshOverview(load) {
  // A tab in the background would keep the census going. Drawing would undo a selection, or a click that has begun.
  const isInUse = () => main.hasChildNodes() && (getSelection().toString() || main.querySelector("a:active"));
  if (!document.hidden && !isInUse()) {
    const status = await get("status.json", OVERVIEW_TIMEOUT_MS);
    if (load !== latestLoad) return;
    drawHeader(status);
    if (status && !isInUse()) drawOverview(status);
  }
  timer = setTimeout(refreshOverview, REFRESH_MS, load);
}

/** These views make the gateway read the metastore and files, so they load once and do not refresh themselves. */
async function showView(view, load) {
  const show = (...content) => main.replaceChildren(make("section", view.heading, ...content));
  show(make("p.quiet", "Looking…"));
  const [status, found] = await Promise.all([get("status.json", OVERVIEW_TIMEOUT_MS), get(view.path, VIEW_TIMEOUT_MS)]);
  if (load !== latestLoad) return;
  drawHeader(status);
  if (found && !found.error) show(...view.draw(found));
  else show(make("p.bad", found?.error ?? "The gateway did not answer. Reload the page to try again."));
}

function navigate() {
  clearTimeout(timer);
  const view = viewOf(place());
  document.title = view ? `${view.title} · Verglas` : "Verglas";
  document.querySelector("#json").href = view?.path ?? "status.json";
  main.replaceChildren();
  latestLoad += 1;
  if (view) showView(view, latestLoad);
  else refreshOverview(latestLoad);
}

// The token is kept for this tab only, so that a reload does not ask for it again.
tokenInput.value = sessionStorage.getItem("token") ?? "";
tokenInput.addEventListener("input", () => {
  sessionStorage.setItem("token", tokenInput.value);
  clearTimeout(timer);
  latestLoad += 1;
  timer = setTimeout(navigate, TYPING_PAUSE_MS);
});
addEventListener("hashchange", navigate);
navigate();
