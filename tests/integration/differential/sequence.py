"""Chooses each next operation from what the catalog holds."""

from differential import properties, table_flaws, view_editor
from differential.aliases import EITHER_SIDE
from differential.dice import Dice
from differential.layouts import Layouts
from differential.operation import Operation
from differential.table_editor import TableEditor, set_order, set_spec, update, with_removals_last
from rest_client import field, renaming, set_properties, set_schema, struct

NAMES = ["orders", "items", "t_1", "t_2", "daily", "latest"]
OWNER, OWNER_TYPE = "hive.metastore.database.owner", "hive.metastore.database.owner-type"

CREATE_FLAWS = {
    "create: an unknown format": {"properties": {"format-version": "5"}},
    "create: a format as a word": {"properties": {"format-version": "two"}},
    "create: metrics of no column": {"properties": {"write.metadata.metrics.column.absent": "full"}},
    "create: negative retries": {"properties": {"commit.retry.num-retries": "-1"}},
    "create: a key length below v3": {"properties": {"encryption.data-key-length": "16"}},
    "create: a spec with no source": {
        "partition-spec": {
            "spec-id": 0,
            "fields": [{"source-id": 4040, "name": "p", "transform": "identity"}],
        }
    },
    "create: a type of v3 in v2": {
        "schema": struct(field(1, "v", "variant")),
        "partition-spec": None,
        "write-order": None,
        "properties": {},
    },
}


class Sequence:
    """Has three namespaces of its own, so that sequences can share a metastore."""

    def __init__(self, seed, warehouse):
        self.seed = seed
        self._dice = Dice(seed)
        self._warehouse = warehouse.replace("file:///", "file:/")  # As Hadoop spells it.
        self._namespace_names = [f"{EITHER_SIDE}{seed}{letter}" for letter in "abc"]
        self._namespaces = set()
        self._staged = None
        self._served = {}  # A client sees metadata in its current form, however old the file.
        self.stored = {}

    def operations(self, length):
        """That many at random, then those that empty a namespace and drop it, which chance seldom does."""
        for _ in range(length):
            yield self._random_operation()
        namespace = self._dice.pick(self._namespace_names)
        for kind in ("table", "view"):
            for key in self._keys(kind):
                if key.startswith(f"{namespace}."):
                    yield Operation(f"drop_{kind}", *key.split("."))
        yield Operation("drop_namespace", namespace)

    def _random_operation(self):
        if not self._namespaces:
            return self._create_namespace()
        tables, views = self._keys("table"), self._keys("view")
        weights = {
            self._commit_table: 100 if tables else 0,
            self._replace_table: 6 if tables else 0,
            self._commit_view: 24 if views else 0,
            self._create_table: 5 if tables else 50,
            self._stage_table: 4,
            self._commit_staged: 200 if self._staged else 0,
            self._create_view: 3 if views else 20,
            lambda: self._register("table"): 3 if tables else 0,
            lambda: self._register("view"): 2 if views else 0,
            self._rename: 6,
            lambda: self._on_existing("drop"): 7,
            lambda: self._on_existing("load"): 4,
            lambda: Operation(f"list_{self._any_kind()}s", self._dice.pick(self._namespace_names)): 3,
            self._create_namespace: 2,
            self._update_namespace: 3,
            lambda: Operation("load_namespace", self._dice.pick(self._namespace_names)): 1.5,
            lambda: Operation("drop_namespace", self._dice.pick(self._namespace_names)): 2.5,
        }
        return self._dice.weighted(weights)()

    def learn(self, operation, outcome):
        self.stored |= outcome.stored
        if outcome.accepted and "metadata-location" in outcome.reply:
            self._served[operation.key] = outcome.reply["metadata"]
        if outcome.accepted and operation.call.startswith("rename"):
            self._served |= dict.fromkeys(operation.keys, self._served[operation.key])
        if not operation.name:
            (self._namespaces.add if outcome.database else self._namespaces.discard)(operation.namespace)
        if operation.kind == "stage_table" and outcome.accepted:
            self._staged = operation, outcome.reply["metadata"]

    # Names

    def _any_kind(self):
        return self._dice.pick(["table", "view"])

    def _keys(self, kind):
        return [key for key, stored in self.stored.items() if stored and f"{kind}-uuid" in stored["metadata"]]

    def _any_namespace(self):
        return self._dice.pick(sorted(self._namespaces) if self._dice.chance(0.9) else self._namespace_names)

    def _any_name(self):
        return self._any_namespace(), self._dice.pick(NAMES)

    def _target(self, kind, astray):
        """The name of one that exists, or with the probability `astray` any name."""
        keys = self._keys(kind)
        if not keys or self._dice.chance(astray):
            return self._any_name()
        namespace, name = self._dice.pick(keys).split(".")
        return namespace, name.upper() if self._dice.chance(0.05) else name

    def _subject(self, kind):
        """A name to commit to, and the metadata that the client believes it to have."""
        namespace, name = self._target(kind, astray=0.01)
        key = f"{namespace}.{name}".lower()
        return namespace, name, self._served[key if key in self._keys(kind) else self._keys(kind)[0]]

    def _location(self, namespace):
        return self._dice.word(f"{self._warehouse}/{namespace}.db/chosen") + self._dice.pick(["", "/"])

    # Tables and views

    def _create_table(self, **more):
        dice, (namespace, name) = self._dice, self._any_name()
        version = dice.randint(1, 3)
        layouts = Layouts(dice, version, last_id=dice.pick([0, 20]))
        schema = layouts.schema()
        body = {
            "name": name.title() if dice.chance(0.04) else name,
            "schema": schema,
            **dice.maybe(0.6, {"partition-spec": layouts.spec(schema, dice.pick([999, 1005]))}),
            **dice.maybe(0.6, {"write-order": layouts.order(schema)}),
            **dice.maybe(0.3, {"location": self._location(namespace)}),
            "properties": properties.random_properties(dice, properties.TABLE)
            | dice.maybe(0.5 if version == 2 else 1, {"format-version": str(version)}),
        }
        if "location" in body and dice.chance(0.15):
            body["location"] = body["location"].replace("file:/", "file:///")
        flaw = None
        if not self._is_vacant(namespace, name):
            # These can be wrong by chance. With two things wrong, either refusal would be right.
            body |= {"partition-spec": None, "write-order": None}
        elif dice.chance(0.25):
            flaw = dice.pick(CREATE_FLAWS)
            body |= CREATE_FLAWS[flaw]
        return Operation("create_table", namespace, body["name"], body, flaw=flaw, **more)

    def _is_vacant(self, namespace, name):
        return namespace in self._namespaces and not self.stored.get(f"{namespace}.{name}")

    def _stage_table(self):
        operation = self._create_table(kind="stage_table")
        operation.body["stage-create"] = True
        return operation

    def _commit_staged(self):
        (staging, table), self._staged = self._staged, None
        updates = [
            update("assign-uuid", uuid=table["table-uuid"]),
            update("upgrade-format-version", format_version=table["format-version"]),
            *set_schema(table["schemas"][0]),
            *set_spec(table["partition-specs"][0]),
            *set_order(table["sort-orders"][0]),
            update("set-location", location=table["location"]),
            set_properties(**table["properties"]),
        ]
        editor = TableEditor(self._dice, table)
        namespace, name, requirements = staging.namespace, staging.name, [{"type": "assert-create"}]
        match self._dice.weighted({"empty": 2, "filled": 3, "edited": 2, "too late": 2, "asserts more": 1}):
            case "filled":
                updates += editor.append()
            case "edited":
                updates += with_removals_last(editor.updates(2))
            case "too late":
                namespace, name = self._target(self._any_kind(), astray=0.1)
            case "asserts more":
                requirements.append(editor.requirements()[0])
        body = {"requirements": requirements, "updates": updates}
        return Operation("commit_table", namespace, name, body, kind="commit_staged")

    def _commit_table(self):
        namespace, name, table = self._subject("table")
        editor = TableEditor(self._dice, table)
        if self._dice.chance(0.015):
            return Operation(
                "commit_table", namespace, name, {"updates": self._dice.pick(table_flaws.AWKWARD)(editor)}
            )
        return self._commit("commit_table", namespace, name, editor, table_flaws.FLAWS)

    def _commit_view(self):
        namespace, name, view = self._subject("view")
        editor = view_editor.ViewEditor(self._dice, view)
        return self._commit("commit_view", namespace, name, editor, view_editor.FLAWS)

    def _commit(self, call, namespace, name, editor, flaws):
        dice, flaw = self._dice, None
        requirements = dice.some(editor.requirements(), 0, 3)
        updates = [set_properties(team="sales")]  # Where something else is wrong, nothing may be by chance.
        is_there = f"{namespace}.{name}".lower() in self._keys(call.removeprefix("commit_"))
        match is_there and dice.weighted({"legal": 64, "flawed update": 28, "failed requirement": 8}):
            case "legal":
                updates = editor.updates(dice.pick([0, *[1, 1, 2, 3, 5] * 6]))
            case "flawed update":
                flaw = dice.pick(flaws)
                updates = editor.updates(dice.pick([0, 0, 1])) + flaws[flaw](editor)
            case "failed requirement":
                failing = table_flaws.broken(dice, dice.pick(editor.requirements()))
                requirements.insert(dice.randint(0, len(requirements)), failing)
                flaw = failing["type"]
        body = {"requirements": requirements, "updates": with_removals_last(updates)}
        return Operation(call, namespace, name, body, flaw=flaw)

    def _replace_table(self):
        namespace, name, table = self._subject("table")
        editor = TableEditor(self._dice, table)
        requirements = [each for each in editor.requirements() if "uuid" in each or "last" in each["type"]]
        if self._dice.chance(0.15):
            requirements[-1] = table_flaws.broken(self._dice, requirements[-1])
        body = {"requirements": requirements, "updates": editor.replacement()}
        return Operation("commit_table", namespace, name, body, kind="replace_table")

    def _create_view(self):
        dice, (namespace, name) = self._dice, self._any_name()
        schema = Layouts(dice, format_version=3, last_id=dice.pick([0, 20])).schema()
        version = view_editor.random_version(dice, schema["schema-id"])
        if self._is_vacant(namespace, name) and dice.chance(0.1):
            version["representations"] *= dice.pick([0, 2])
        body = {"name": name, "schema": schema, "view-version": version}
        body |= {"properties": properties.random_properties(dice, properties.VIEW)}
        body |= dice.maybe(0.3, {"location": self._location(namespace)})
        return Operation("create_view", namespace, name, body)

    def _register(self, kind):
        dice, (namespace, name) = self._dice, self._any_name()
        offered = self._served[dice.pick(self._keys(kind))]
        file = dice.pick([f"00007-{dice.uuid()}", f"00007-{dice.uuid()}.gz", dice.word("v")])
        body = {
            "name": name,
            "metadata-location": f"{self._location(namespace).rstrip('/')}/{file}.metadata.json",
        }
        if kind == "table":
            offered = _as_an_old_writer_left_it(dice, offered)
            body |= dice.maybe(0.1, {"overwrite": True})
        if self._is_vacant(namespace, name) and dice.chance(0.1):
            offered = dice.pick([None, {key: value for key, value in offered.items() if key != "location"}])
        return Operation(f"register_{kind}", namespace, name, body, offered=offered)

    def _rename(self):
        kind = self._any_kind()
        source, destination = self._target(kind, astray=0.15), self._any_name()
        return Operation(f"rename_{kind}", *source, renaming(".".join(source), ".".join(destination)))

    def _on_existing(self, verb):
        kind = self._any_kind()
        return Operation(f"{verb}_{kind}", *self._target(kind, astray=0.25))

    # Namespaces

    def _create_namespace(self):
        dice = self._dice
        namespace = dice.pick(self._namespace_names)
        chosen = self._namespace_properties() | dice.maybe(0.3, {"comment": "Ventes d'été"})
        chosen |= dice.maybe(
            0.3, {"location": f"{self._warehouse}/{namespace}_chosen" + dice.pick(["", "/"])}
        )
        if namespace not in self._namespaces and dice.chance(0.1):
            chosen |= dice.pick([{OWNER_TYPE: "ROLE"}, {OWNER: "etl", OWNER_TYPE: "TEAM"}, {OWNER: "etl"}])
        levels = [namespace, "inner"] if dice.chance(0.05) else [namespace]
        return Operation("create_namespace", namespace, body={"namespace": levels, "properties": chosen})

    def _update_namespace(self):
        dice = self._dice
        updates = self._namespace_properties()
        removals = dice.some(["team", "tier", "absent"], 0, 2)
        if not updates:
            removals += dice.pick([[], [OWNER, OWNER_TYPE]])
        return Operation(
            "update_namespace", self._any_namespace(), body={"updates": updates, "removals": removals}
        )

    def _namespace_properties(self):
        dice = self._dice
        owner = {OWNER: dice.word("user"), OWNER_TYPE: dice.pick(["USER", "ROLE", "GROUP"])}
        return {key: dice.word("é") for key in dice.some(["team", "tier", "a.b"], 0, 2)} | dice.maybe(
            0.3, owner
        )


def _as_an_old_writer_left_it(dice, table):
    optional = ["refs", "statistics", "partition-statistics", "metadata-log", "properties"]
    absent = dice.some(optional, 0, 2)
    if table["format-version"] == 1 and dice.chance(0.5):
        absent += ["schemas", "current-schema-id", "partition-specs", "default-spec-id", "last-partition-id"]
        absent += ["sort-orders", "default-sort-order-id"]
    return {key: value for key, value in table.items() if key not in absent}
