"""Random schemas, partition specs and sort orders."""

import copy
import itertools

from rest_client import field, struct

_BUCKET = ["identity", "bucket[4]", "bucket[16]"]
_TRUNCATE = [*_BUCKET, "truncate[2]"]
_DAY = [*_BUCKET, "year", "month", "day"]

# For each type, a default value and the transforms that suit it.
PRIMITIVES = {
    "boolean": (True, ["identity"]),
    "int": (-7, _TRUNCATE),
    "long": (2**53 + 1, _TRUNCATE),
    "float": (1.5, ["identity"]),
    "double": (-0.25, ["identity"]),
    "decimal(9, 2)": ("14.20", _TRUNCATE),
    "decimal(38, 2)": ("-0.01", _TRUNCATE),
    "date": ("2024-02-29", _DAY),
    "time": ("22:31:08", _BUCKET),
    "timestamp": ("2017-11-16T22:31:08.123456", [*_DAY, "hour"]),
    "timestamptz": ("2017-11-16T22:31:08+00:00", [*_DAY, "hour"]),
    "string": ('é "quoted"', _TRUNCATE),
    "uuid": ("cccccccc-2cff-4caa-8b0c-3c7d2a1b9e55", _BUCKET),
    "fixed[2]": ("0A1B", _BUCKET),
    "binary": ("00FF00", _TRUNCATE),
}
V3_TYPES = [
    "timestamp_ns",
    "timestamptz_ns",
    "variant",
    "unknown",
    "geometry(srid:4326)",
    "geography(srid:4269, karney)",
]
TRANSFORMS = [*_DAY, "hour", "truncate[2]", "void", "zorder"]
_PROMOTIONS = {"int": "long", "float": "double", "decimal(9, 2)": "decimal(38, 2)"}


def struct_fields(parent):
    """Those reached through structs alone."""
    for each in parent["fields"]:
        yield each
        if is_struct(each["type"]):
            yield from struct_fields(each["type"])


def is_struct(field_type):
    return isinstance(field_type, dict) and field_type["type"] == "struct"


def sources(schema):
    return [each for each in struct_fields(schema) if str(each["type"]) in PRIMITIVES]


class Layouts:
    """Hands out field ids above `last_id`."""

    def __init__(self, dice, format_version, last_id=0):
        self._dice = dice
        self.format_version = format_version
        self._ids = itertools.count(last_id + 1)

    def next_id(self):
        return next(self._ids)

    def schema(self):
        dice = self._dice
        fields = [self.field(field_type="long"), *(self.field() for _ in range(dice.randint(0, 3)))]
        dice.shuffle(fields)
        keys = [
            each["id"] for each in fields if each["required"] and each["type"] in ("long", "string", "int")
        ]
        identifiers = dice.maybe(0.5 if keys else 0, {"identifier-field-ids": keys})
        return struct(*fields) | {"schema-id": dice.randrange(3)} | identifiers

    def field(self, depth=0, field_type=None):
        dice, field_id = self._dice, self.next_id()
        field_type = field_type or self._type(depth)
        made = field(field_id, dice.word(dice.pick(["c", "Col_"])), field_type, dice.chance(0.3))
        made |= dice.maybe(0.2, {"doc": dice.pick(["The key", "Ventes d'été", ""])})
        if str(field_type) in PRIMITIVES:
            default = PRIMITIVES[field_type][0]
            made |= dice.maybe(0.1, {"write-default": default})
            made |= dice.maybe(0.1 if self.format_version >= 3 else 0, {"initial-default": default})
        return made

    def evolved(self, schema):
        """One change. Nothing checks that it is a legal evolution, so neither does this."""
        dice, schema = self._dice, copy.deepcopy(schema)
        nested = [each["type"] for each in struct_fields(schema) if is_struct(each["type"])]
        fields = dice.pick([schema, schema, *nested])["fields"]
        chosen = dice.pick(fields)
        match dice.pick(["add", "add", "drop", "rename", "move", "promote", "retype", "describe", "relax"]):
            case "drop" if len(fields) > 1:
                fields.remove(chosen)
            case "rename":
                chosen["name"] = dice.word("renamed")
            case "move":
                dice.shuffle(fields)
            case "promote" if str(chosen["type"]) in _PROMOTIONS and "write-default" not in chosen:
                chosen["type"] = _PROMOTIONS[chosen["type"]]
                chosen.pop("initial-default", None)
            case "retype":
                fields[fields.index(chosen)] = field(chosen["id"], chosen["name"], self._type(depth=1))
            case "describe":
                chosen["doc"] = dice.word("About ")
            case "relax":
                chosen["required"] = False
            case _:
                fields.append(self.field(depth=1))
        return schema

    def spec(self, schema, last_partition_id=999):
        dice = self._dice
        first_id = 1000 if self.format_version == 1 else last_partition_id + 1
        numbered = dice.chance(0.8)
        fields = []
        for field_id, (source, transform) in enumerate(self._transforms(schema), first_id):
            name = source["name"] if transform == "identity" else dice.word("part")
            made = {"source-id": source["id"], "name": name, "transform": transform}
            fields.append(made | ({"field-id": field_id} if numbered else {}))
        return {"spec-id": dice.randrange(3), "fields": fields}

    def order(self, schema):
        fields = [
            {
                "source-id": source["id"],
                "transform": transform,
                "direction": self._dice.pick(["asc", "desc"]),
                "null-order": self._dice.pick(["nulls-first", "nulls-last"]),
            }
            for source, transform in self._transforms(schema)
        ]
        return {"order-id": self._dice.randint(1, 3) if fields else 0, "fields": fields}

    def _transforms(self, schema):
        for source in self._dice.some(sources(schema), 0, 2):
            suitable = PRIMITIVES[source["type"]][1]
            yield source, self._dice.pick(TRANSFORMS if self._dice.chance(0.15) else suitable)

    def _type(self, depth):
        dice = self._dice
        match dice.pick(["struct", "list", "map"]) if depth < 2 and dice.chance(0.25) else None:
            case "struct":
                return struct(*(self.field(depth + 1) for _ in range(dice.randint(1, 3))))
            case "list":
                element = {"element-id": self.next_id(), "element": self._type(depth + 1)}
                return {"type": "list", **element, "element-required": dice.chance(0.5)}
            case "map":
                key = {"key-id": self.next_id(), "key": dice.pick(PRIMITIVES)}
                value = {"value-id": self.next_id(), "value": self._type(depth + 1)}
                return {"type": "map", **key, **value, "value-required": dice.chance(0.5)}
        return dice.pick(PRIMITIVES)
