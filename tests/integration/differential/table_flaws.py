"""Updates of a table that are wrong in one way each. Some are wrong only in certain formats."""

from differential.layouts import V3_TYPES
from differential.table_editor import set_order, set_ref, set_spec, update
from rest_client import set_properties, set_schema, struct

HOUR_MS = 3_600_000
SKIPPED_ROWS = 1000


def _add_column(editor, *arguments, **more):
    return [update("add-schema", schema=editor.with_column(editor.column(*arguments, **more)))]


def _identify_by(editor, field_type, required):
    column = editor.column(field_type, required=required)
    return set_schema(editor.with_column(column) | {"identifier-field-ids": [column["id"]]})


def _spec(*fields):
    made = [{"source-id": source, "transform": transform, "name": name} for source, transform, name in fields]
    return set_spec({"spec-id": 0, "fields": made})


def _order(source, transform="identity", order_id=1, direction="asc"):
    made = {"source-id": source, "transform": transform, "direction": direction, "null-order": "nulls-last"}
    return set_order({"order-id": order_id, "fields": [made]})


def _on_new_column(editor, field_type, use):
    column = editor.column(field_type)
    return [*set_schema(editor.with_column(column)), *use(column["id"])]


def _partition_by_element(editor):
    element = editor.layouts.next_id()
    elements = {"type": "list", "element-id": element, "element": "int", "element-required": True}
    return _on_new_column(editor, elements, lambda _: _spec((element, "identity", "element")))


def _with_partition_ids(editor, *ids):
    updates = _on_new_column(
        editor, "int", lambda new: _spec((new, "bucket[2]", "p"), (new, "truncate[2]", "q"))
    )
    for each, field_id in zip(updates[2]["spec"]["fields"], ids, strict=False):
        each["field-id"] = field_id
    return updates


def _drop_source(editor, use):
    return [*_on_new_column(editor, "int", use), *set_schema(editor.with_column(editor.column("int")))]


def _shadow_partition(editor):
    source, namesake = editor.column("int"), editor.column("int", "shadow")
    return [
        *set_schema(editor.with_column(source)),
        *_spec((source["id"], "bucket[2]", "shadow")),
        *set_schema(editor.with_column(source, namesake)),
    ]


def _retype_under_old_spec(editor):
    source = editor.column("date")
    add_spec, _ = _spec((source["id"], "day", "p"))
    retyped = editor.with_column(source | {"type": "string"})
    return [*set_schema(editor.with_column(source)), add_spec, *set_schema(retyped)]


def _ref_to_new_snapshot(editor, name, *arguments, **retention):
    snapshot = editor.snapshot()
    return [
        update("add-snapshot", snapshot=snapshot),
        set_ref(name, snapshot["snapshot-id"], *arguments, **retention),
    ]


def _on_main_at(editor, offset_ms):
    snapshot = editor.snapshot()
    snapshot["timestamp-ms"] += offset_ms
    return [update("add-snapshot", snapshot=snapshot), set_ref("main", snapshot["snapshot-id"])]


FLAWS = {
    "an unknown action": lambda e: [update("set-colour")],
    "assign-uuid: another": lambda e: [update("assign-uuid", uuid=e.dice.uuid())],
    "upgrade-format-version: down": lambda e: [
        update("upgrade-format-version", format_version=e.layouts.format_version - 1)
    ],
    "upgrade-format-version: too far": lambda e: [
        update("upgrade-format-version", format_version=e.dice.pick([4, 5]))
    ],
    "add-schema: a type of v3": lambda e: set_schema(e.with_column(e.column(e.dice.pick(V3_TYPES)))),
    "add-schema: an initial default": lambda e: _add_column(e, "int", **{"initial-default": 1}),
    "add-schema: a default of another type": lambda e: _add_column(e, "int", **{"write-default": "one"}),
    "add-schema: an unknown type": lambda e: _add_column(e, e.dice.pick(["varchar", "decimal(39, 0)"])),
    "add-schema: a required unknown": lambda e: _add_column(e, "unknown", required=True),
    "add-schema: a name twice": lambda e: _add_column(e, "int", e.schema["fields"][0]["name"]),
    "add-schema: an id twice": lambda e: set_schema(
        e.with_column(e.column("int") | {"id": e.any_column()["id"]})
    ),
    "add-schema: an optional identifier": lambda e: _identify_by(e, "int", required=False),
    "add-schema: a float as identifier": lambda e: _identify_by(e, "float", required=True),
    "add-schema: a missing identifier": lambda e: set_schema(e.schema | {"identifier-field-ids": [4040]}),
    "set-current-schema: unknown": lambda e: [update("set-current-schema", schema_id=e.dice.pick([-1, 404]))],
    "set-current-schema: without a partition's source": lambda e: _drop_source(
        e, lambda new: _spec((new, "bucket[2]", "p"))
    ),
    "set-current-schema: without an order's source": lambda e: _drop_source(e, _order),
    "set-current-schema: with a partition's name": _shadow_partition,
    "set-current-schema: with another type under an old spec": _retype_under_old_spec,
    "remove-schemas: the current one": lambda e: [
        update("remove-schemas", schema_ids=[e.table["current-schema-id"]])
    ],
    "add-spec: a missing source": lambda e: _spec((4040, "identity", "p")),
    "add-spec: an unsuitable transform": lambda e: _on_new_column(
        e, "date", lambda new: _spec((new, "hour", "p"))
    ),
    "add-spec: no buckets": lambda e: _on_new_column(e, "int", lambda new: _spec((new, "bucket[0]", "p"))),
    "add-spec: a struct": lambda e: _on_new_column(
        e, struct(e.column("int")), lambda new: _spec((new, "identity", "p"))
    ),
    "add-spec: a list's element": _partition_by_element,
    "add-spec: an empty name": lambda e: _spec((e.any_column()["id"], "void", "")),
    "add-spec: a name twice": lambda e: _spec(*[(e.any_column()["id"], "void", "p")] * 2),
    "add-spec: another column's name": lambda e: _on_new_column(
        e, "int", lambda new: _spec((new, "identity", e.schema["fields"][0]["name"]))
    ),
    "add-spec: ids on some fields": lambda e: _with_partition_ids(e, 1000),
    "add-spec: ids out of order": lambda e: _with_partition_ids(e, 1001, 1000),
    "add-spec: an id twice": lambda e: _with_partition_ids(e, 1000, 1000),
    "set-default-spec: unknown": lambda e: [update("set-default-spec", spec_id=e.dice.pick([-1, 404]))],
    "remove-partition-specs: the default": lambda e: [
        update("remove-partition-specs", spec_ids=[e.table["default-spec-id"]])
    ],
    "add-sort-order: a missing source": lambda e: _order(4040),
    "add-sort-order: an unsuitable transform": lambda e: _on_new_column(
        e, "int", lambda new: _order(new, "day")
    ),
    "add-sort-order: an unknown direction": lambda e: _order(e.any_column()["id"], direction="up"),
    "add-sort-order: fields under id 0": lambda e: _order(e.any_column()["id"], order_id=0),
    "add-sort-order: no fields under id 1": lambda e: set_order({"order-id": 1, "fields": []}),
    "set-default-sort-order: unknown": lambda e: [
        update("set-default-sort-order", sort_order_id=e.dice.pick([-1, 404]))
    ],
    "add-snapshot: twice": lambda e: [update("add-snapshot", snapshot=e.snapshot())] * 2,
    "add-snapshot: an old sequence number": lambda e: e.append(
        parent_snapshot_id=1, sequence_number=e.table.get("last-sequence-number", 1)
    ),
    "add-snapshot: a lower sequence number and no parent": lambda e: e.append(
        parent_snapshot_id=None, sequence_number=max(0, e.table.get("last-sequence-number", 2) - 1)
    ),
    "add-snapshot: no first row id": lambda e: e.append(first_row_id=None),
    "add-snapshot: other rows than the next": lambda e: e.append(
        first_row_id=e.table.get("next-row-id", 0) + e.dice.pick([-1, SKIPPED_ROWS]), added_rows=1
    ),
    "add-snapshot: no count of rows": lambda e: e.append(
        first_row_id=10**6, added_rows=e.dice.pick([None, -1])
    ),
    "add-snapshot: an unknown operation": lambda e: e.append(summary={"operation": "compact"}),
    "set-snapshot-ref: a clock far off": lambda e: _on_main_at(e, e.dice.pick([HOUR_MS, -HOUR_MS])),
    "set-snapshot-ref: an unknown snapshot": lambda e: [set_ref("audit", 404)],
    "set-snapshot-ref: main as a tag": lambda e: _ref_to_new_snapshot(e, "main", "tag"),
    "set-snapshot-ref: a tag with history": lambda e: _ref_to_new_snapshot(
        e, "v2", "tag", min_snapshots_to_keep=2
    ),
    "set-snapshot-ref: no retention": lambda e: _ref_to_new_snapshot(e, "audit", max_ref_age_ms=0),
    "remove-snapshot-ref: no name": lambda e: [update("remove-snapshot-ref")],
    "remove-snapshots: an id as text": lambda e: [update("remove-snapshots", snapshot_ids=["one"])],
    "set-statistics: no path": lambda e: [update("set-statistics", statistics={"snapshot-id": 1})],
    "remove-statistics: no id": lambda e: [update("remove-statistics")],
    "set-partition-statistics: no path": lambda e: [
        update("set-partition-statistics", partition_statistics={"snapshot-id": 1})
    ],
    "remove-partition-statistics: no id": lambda e: [update("remove-partition-statistics")],
    "set-properties: an unknown codec": lambda e: [
        set_properties(**{"write.metadata.compression-codec": "lz4"})
    ],
    "set-properties: a count as a word": lambda e: [
        set_properties(**{"write.metadata.previous-versions-max": "all"})
    ],
    "remove-properties: no keys": lambda e: [update("remove-properties")],
    "set-location: empty": lambda e: [update("set-location", location="")],
    "add-encryption-key: not base64": lambda e: [
        update("add-encryption-key", encryption_key={"key-id": "k3", "encrypted-key-metadata": "?"})
    ],
    "remove-encryption-key: no id": lambda e: [update("remove-encryption-key")],
}

# The gateway accepts these, though Java or a metastore may not take them as they stand.
AWKWARD = [
    lambda e: [update("upgrade-format-version", format_version=3), *_add_column(e, "geometry")],
    lambda e: _add_column(e, "double", **{"write-default": 3}),
    lambda e: set_schema(e.with_column(e.column(struct(e.column("int", "a-b"))))),
    lambda e: set_schema(e.with_column(e.column("int", "twin"), e.column("int", "TWIN"))),
    lambda e: set_schema(e.with_column(e.column("int", doc="x" * 300))),
    lambda e: [set_properties(**{"k" * 300: "v"})],
    lambda e: [set_properties(EXTERNAL="FALSE")],
    lambda e: [set_properties(**{"verglas.note": "mine"})],
]


def broken(dice, requirement):
    """The same requirement, with a value that does not hold."""
    key = list(requirement)[-1]
    match key, requirement[key]:
        case "uuid", _:
            return requirement | {key: dice.uuid()}
        case "snapshot-id", head:
            return requirement | {key: dice.pick([404, None]) if head else 404}
        case _, number:
            return requirement | {key: number + dice.pick([-1, 1])}
