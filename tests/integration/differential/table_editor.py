"""Random updates of a table, as a client would write them. table_flaws.py has those meant to fail."""

from differential import properties
from differential.layouts import V3_TYPES, Layouts, struct_fields
from rest_client import field, set_properties, set_schema

REFS = ["main", "audit", "v1.0"]


def update(action, **members):
    return {"action": action} | {key.replace("_", "-"): value for key, value in members.items()}


def set_spec(spec):
    return [update("add-spec", spec=spec), update("set-default-spec", spec_id=-1)]


def set_order(order):
    return [update("add-sort-order", sort_order=order), update("set-default-sort-order", sort_order_id=-1)]


def set_ref(name, snapshot_id, ref_type="branch", **retention):
    return update("set-snapshot-ref", ref_name=name, type=ref_type, snapshot_id=snapshot_id, **retention)


def with_removals_last(updates):
    """As Java's client sends them. Its builder still finds a removed schema or spec by id, and goes wrong."""
    return sorted(updates, key=lambda each: each["action"] in ("remove-schemas", "remove-partition-specs"))


class TableEditor:
    """Follows its own updates just far enough for the next one in the commit to fit."""

    def __init__(self, dice, table):
        self.dice = dice
        self.table = table
        self.layouts = Layouts(dice, table["format-version"], table["last-column-id"])
        self.schema = next(
            each for each in table["schemas"] if each["schema-id"] == table["current-schema-id"]
        )
        self.snapshot_ids = [each["snapshot-id"] for each in table["snapshots"]]
        self._heads = {name: ref["snapshot-id"] for name, ref in table["refs"].items()}
        self._sequence_number = table.get("last-sequence-number", 0)
        self._next_row_id = table.get("next-row-id", 0)

    def updates(self, count):
        weights = {
            self.append: 20,
            self._add_snapshot: 3,
            self._move_ref: 8,
            self._remove_ref: 3,
            self._remove_snapshots: 7,
            self._evolve_schema: 10,
            self._add_schema: 3,
            self._choose_layout: 8,
            self._change_spec: 7,
            self._change_order: 5,
            self._add_known_layout: 3,
            self._remove_layouts: 6,
            self._set_statistics: 7,
            self._remove_statistics: 5,
            self._set_properties: 7,
            self._remove_properties: 4,
            self._set_location: 2,
            self._upgrade: 2,
            self._assign_uuid: 2,
            self._change_keys: 5,
        }
        return [each for _ in range(count) for each in self.dice.weighted(weights)()]

    def replacement(self):
        """What a client sends for REPLACE TABLE."""
        self._heads.pop("main", None)
        kept = self.dice.some(self.schema["fields"], 0, 2)
        fresh = self.layouts.schema()
        self.schema = fresh | {"fields": [*kept, *fresh["fields"]]}
        return [
            update("remove-snapshot-ref", ref_name="main"),
            *set_schema(self.schema),
            *self._change_spec(),
            *self._change_order(),
            *self._set_properties(),
            *(self.append() if self.dice.chance(0.5) else []),
        ]

    def requirements(self):
        """Every one that holds."""
        table, ref = self.table, self.dice.pick(REFS)
        uuid = table["table-uuid"]
        values = {
            "current-schema-id": table["current-schema-id"],
            "last-assigned-field-id": table["last-column-id"],
            "last-assigned-partition-id": table["last-partition-id"],
            "default-spec-id": table["default-spec-id"],
            "default-sort-order-id": table["default-sort-order-id"],
        }
        head = table["refs"].get(ref, {}).get("snapshot-id")
        return [
            {"type": "assert-table-uuid", "uuid": self.dice.pick([uuid, uuid.upper()])},
            {"type": "assert-ref-snapshot-id", "ref": ref, "snapshot-id": head},
            *({"type": f"assert-{name}", name: value} for name, value in values.items()),
        ]

    def snapshot(self, branch="main"):
        dice, version = self.dice, self.layouts.format_version
        snapshot_id = dice.getrandbits(63) * dice.pick([1, 1, 1, -1])
        totals = dice.some(["total-records", "total-data-files", "total-files-size", "spark.app.id"], 0, 4)
        summary = {"operation": dice.pick(["append", "replace", "overwrite", "delete"])}
        summary |= {key: str(dice.randrange(1000)) for key in totals}
        snapshot = {
            "snapshot-id": snapshot_id,
            "timestamp-ms": dice.timestamp(),
            "manifest-list": f"{self.table['location']}/metadata/snap-{snapshot_id}.avro",
            **dice.maybe(0.95, {"summary": summary}),
            **dice.maybe(0.9, {"schema-id": self.table["current-schema-id"]}),
        }
        if branch in self._heads:
            snapshot["parent-snapshot-id"] = self._heads[branch]
        if version >= 2:
            self._sequence_number += dice.pick([1, 1, 1, 5])
            snapshot["sequence-number"] = self._sequence_number
        if version >= 3:
            snapshot |= {"first-row-id": self._next_row_id, "added-rows": dice.randrange(50)}
            snapshot |= dice.maybe(0.1, {"key-id": "k1"})
            self._next_row_id += snapshot["added-rows"]
        self.snapshot_ids.append(snapshot_id)
        return snapshot

    def append(self, **changes):
        branch = self.dice.pick(["main", "main", "main", "audit"])
        snapshot = self.snapshot(branch) | {key.replace("_", "-"): value for key, value in changes.items()}
        snapshot = {key: value for key, value in snapshot.items() if value is not None}
        self._heads[branch] = snapshot["snapshot-id"]
        return [update("add-snapshot", snapshot=snapshot), set_ref(branch, snapshot["snapshot-id"])]

    def with_column(self, *fields):
        return self.schema | {"fields": [*self.schema["fields"], *fields]}

    def column(self, field_type, name=None, **more):
        return field(self.layouts.next_id(), name or self.dice.word("extra"), field_type, **more)

    def any_column(self):
        return self.dice.pick(struct_fields(self.schema))

    def _any_snapshot_id(self):
        return self.dice.pick(self.snapshot_ids, otherwise=404)

    def _add_snapshot(self):
        return [update("add-snapshot", snapshot=self.snapshot())]

    def _move_ref(self):
        if not self.snapshot_ids:
            return self.append()
        dice, name = self.dice, self.dice.pick(REFS)
        self._heads[name] = self._any_snapshot_id()
        retention = dice.maybe(0.3, {"max_ref_age_ms": 2**40})
        if name != "main" and dice.chance(0.5):
            return [set_ref(name, self._heads[name], "tag", **retention)]
        retention |= dice.maybe(0.3, {"min_snapshots_to_keep": 3}) | dice.maybe(
            0.3, {"max_snapshot_age_ms": 9}
        )
        return [set_ref(name, self._heads[name], **retention)]

    def _remove_ref(self):
        name = self.dice.pick(REFS)
        self._heads.pop(name, None)
        return [update("remove-snapshot-ref", ref_name=name)]

    def _remove_snapshots(self):
        unwanted = self.dice.some([*self.snapshot_ids, 404], 1, 3) if self.snapshot_ids else []
        self.snapshot_ids = [each for each in self.snapshot_ids if each not in unwanted]
        return [update("remove-snapshots", snapshot_ids=unwanted)]

    def _evolve_schema(self):
        self.schema = self.layouts.evolved(self.schema)
        return set_schema(self.schema)

    def _add_schema(self):
        """Since it does not become current, it can have the types that Java cannot describe to Hive."""
        types = V3_TYPES if self.layouts.format_version >= 3 else ["int"]
        schema = self.with_column(self.column(self.dice.pick(types)))
        return [update("add-schema", schema=schema) | self.dice.maybe(0.3, {"last-column-id": 500})]

    def _choose_layout(self):
        match self.dice.pick(["schemas", "partition-specs", "sort-orders"]):
            case "schemas":
                self.schema = self.dice.pick(self.table["schemas"])
                return [update("set-current-schema", schema_id=self.schema["schema-id"])]
            case "partition-specs" as key:
                return [update("set-default-spec", spec_id=self.dice.pick(self.table[key])["spec-id"])]
            case key:
                return [
                    update(
                        "set-default-sort-order", sort_order_id=self.dice.pick(self.table[key])["order-id"]
                    )
                ]

    def _change_spec(self):
        return self._choosing(
            set_spec(self.layouts.spec(self.schema, self.table["last-partition-id"])), "spec"
        )

    def _change_order(self):
        return self._choosing(set_order(self.layouts.order(self.schema)), "sort-order")

    def _choosing(self, updates, what):
        """Like Java's client, chooses the empty spec or order by its id if the table has it already."""
        key, id_key = ("partition-specs", "spec-id") if what == "spec" else ("sort-orders", "order-id")
        empty = [each[id_key] for each in self.table[key] if not each["fields"]]
        if empty and not updates[0][what]["fields"]:
            updates[1][f"{what}-id"] = empty[0]
        return updates

    def _add_known_layout(self):
        add, choose = self.dice.pick(
            [
                set_schema(self.dice.pick(self.table["schemas"])),
                set_spec(self.dice.pick(self.table["partition-specs"])),
                set_order(self.dice.pick(self.table["sort-orders"])),
            ]
        )
        return [add, choose] if self.dice.chance(0.2) else [add]

    def _remove_layouts(self):
        def unused(key, id_key, in_use):
            return self.dice.some(
                [*(each[id_key] for each in self.table[key] if each[id_key] != in_use), 404], 0, 2
            )

        if self.dice.chance(0.5):
            return [
                update(
                    "remove-schemas",
                    schema_ids=unused("schemas", "schema-id", self.table["current-schema-id"]),
                )
            ]
        spec_ids = unused("partition-specs", "spec-id", self.table["default-spec-id"])
        return [update("remove-partition-specs", spec_ids=spec_ids)]

    def _set_statistics(self):
        dice, snapshot_id = self.dice, self._any_snapshot_id()
        file = {
            "snapshot-id": snapshot_id,
            "statistics-path": dice.word(f"{self.table['location']}/metadata/statistics"),
            "file-size-in-bytes": dice.randrange(2**40),
        }
        if dice.chance(0.5):
            return [update("set-partition-statistics", partition_statistics=file)]
        blob = {"type": "apache-datasketches-theta-v1", "snapshot-id": snapshot_id, "sequence-number": 1}
        blob |= {"fields": [1], **dice.maybe(0.6, {"properties": dice.maybe(0.8, {"ndv": "4"})})}
        file |= {"file-footer-size-in-bytes": 42, "blob-metadata": [blob] * dice.randint(0, 2)}
        return [update("set-statistics", statistics=file) | dice.maybe(0.5, {"snapshot-id": snapshot_id})]

    def _remove_statistics(self):
        key = self.dice.pick(["statistics", "partition-statistics"])
        snapshot_id = self.dice.pick([*(each["snapshot-id"] for each in self.table[key]), 404])
        return [update(f"remove-{key}", snapshot_id=snapshot_id)]

    def _set_properties(self):
        folder = self.dice.maybe(0.03, {"write.metadata.path": f"{self.table['location']}/elsewhere/"})
        version = self.dice.maybe(0.03, {"format-version": "3"})
        return [
            set_properties(**properties.random_properties(self.dice, properties.TABLE), **folder, **version)
        ]

    def _remove_properties(self):
        return [properties.random_removal(self.dice, self.table["properties"])]

    def _set_location(self):
        return [
            update("set-location", location=self.table["location"] + self.dice.pick(["", "/", "_b", "_c//"]))
        ]

    def _upgrade(self):
        self.layouts.format_version = self.dice.randint(self.layouts.format_version, 3)
        return [update("upgrade-format-version", format_version=self.layouts.format_version)]

    def _assign_uuid(self):
        return [update("assign-uuid", uuid=self.table["table-uuid"])]

    def _change_keys(self):
        dice, key_id = self.dice, self.dice.pick(["k1", "k2"])
        if dice.chance(0.5):
            return [update("remove-encryption-key", key_id=key_id)]
        key = {"key-id": key_id, "encrypted-key-metadata": dice.pick(["a2V5", "a2V5cw=="])}
        key |= dice.maybe(0.5, {"encrypted-by-id": "master"}) | dice.maybe(0.5, {"properties": {"a": "b"}})
        return [update("add-encryption-key", encryption_key=key)]
