"""Random updates of a view, legal and flawed."""

from differential import properties
from differential.layouts import Layouts
from differential.table_editor import update
from rest_client import set_properties


def queries(dice, dialects):
    return [{"type": "sql", "sql": f"SELECT {dice.randrange(3)} -- é", "dialect": each} for each in dialects]


def random_version(dice, schema_id, dialects=()):
    """It has `dialects` at least."""
    known = {each.lower() for each in dialects}
    more = [
        each
        for each in dice.some(["spark", "Trino", "HIVE"], 0 if known else 1, 2)
        if each.lower() not in known
    ]
    return {
        "version-id": dice.pick([1, 1, 1, 0, 7]),
        "timestamp-ms": dice.timestamp(),
        "schema-id": schema_id,
        "summary": dice.maybe(0.7, {"engine-name": "test"}),
        "default-namespace": dice.pick([[], ["sales"], ["a", "b"]]),
        **dice.maybe(0.3, {"default-catalog": "lake"}),
        "representations": queries(dice, [*dialects, *more]),
    }


def set_version(version):
    return [
        update("add-view-version", view_version=version),
        update("set-current-view-version", view_version_id=-1),
    ]


class ViewEditor:
    def __init__(self, dice, view):
        self.dice = dice
        self.view = view
        current = next(each for each in view["versions"] if each["version-id"] == view["current-version-id"])
        self._dialects = [each["dialect"] for each in current["representations"]]

    def updates(self, count):
        weights = {
            self.replacement: 6,
            lambda: set_version(self.version()): 4,
            lambda: [update("add-view-version", view_version=self.version())]: 2,
            self._add_known_version: 2,
            self._choose_version: 4,
            lambda: [update("add-schema", schema=self.dice.pick(self.view["schemas"]))]: 1,
            lambda: [set_properties(**properties.random_properties(self.dice, properties.VIEW))]: 4,
            lambda: [properties.random_removal(self.dice, self.view.get("properties", {}))]: 2,
            lambda: [
                update("set-location", location=self.view["location"] + self.dice.pick(["", "/", "_b"]))
            ]: 1,
            lambda: [update("assign-uuid", uuid=self.view["view-uuid"])]: 1,
            lambda: [update("upgrade-format-version", format_version=1)]: 1,
        }
        return [each for _ in range(count) for each in self.dice.weighted(weights)()]

    def replacement(self):
        schema = Layouts(self.dice, format_version=3).schema()
        return [update("add-schema", schema=schema), *set_version(self.version() | {"schema-id": -1})]

    def requirements(self):
        uuid = self.view["view-uuid"]
        return [{"type": "assert-view-uuid", "uuid": self.dice.pick([uuid, uuid.upper()])}]

    def version(self):
        return random_version(self.dice, self.dice.pick(self.view["schemas"])["schema-id"], self._dialects)

    def _add_known_version(self):
        add, choose = set_version(
            self.dice.pick(self.view["versions"]) | {"timestamp-ms": self.dice.timestamp()}
        )
        return [add, choose] if self.dice.chance(0.2) else [add]

    def _choose_version(self):
        return [
            update(
                "set-current-view-version",
                view_version_id=self.dice.pick(self.view["versions"])["version-id"],
            )
        ]


def _with_queries(editor, representations):
    return set_version(editor.version() | {"representations": representations})


FLAWS = {
    "view assign-uuid: another": lambda e: [update("assign-uuid", uuid=e.dice.uuid())],
    "view upgrade-format-version: not 1": lambda e: [
        update("upgrade-format-version", format_version=e.dice.pick([0, 2]))
    ],
    "view add-schema: a missing identifier": lambda e: [
        update("add-schema", schema=e.view["schemas"][0] | {"identifier-field-ids": [4040]})
    ],
    "view add-view-version: an unknown schema": lambda e: set_version(
        e.version() | {"schema-id": e.dice.pick([-1, 404])}
    ),
    "view add-view-version: a dialect twice": lambda e: _with_queries(e, queries(e.dice, ["spark", "SPARK"])),
    "view add-view-version: not SQL": lambda e: _with_queries(
        e, [*e.version()["representations"], {"type": "substrait"}]
    ),
    "view set-current-view-version: a dialect lost": lambda e: _with_queries(e, queries(e.dice, ["flink"])),
    "view set-current-view-version: unknown": lambda e: [
        update("set-current-view-version", view_version_id=e.dice.pick([-1, 404]))
    ],
    "view set-properties: no history": lambda e: [
        set_properties(**{"version.history.num-entries": e.dice.pick(["0", "all"])})
    ],
    "view remove-properties: no keys": lambda e: [update("remove-properties")],
    "view set-location: none": lambda e: [update("set-location")],
    "view: a table's update": lambda e: [update("remove-snapshot-ref", ref_name="main")],
}
