"""Random properties: mostly plain ones, and those that a catalog acts on."""

_COMMON = {
    "team": ["sales", "Ventes d'été", ""],
    "comment": ["A comment"],
    "owner": ["etl"],
    "gc.enabled": ["true", "false"],
    "write.metadata.compression-codec": ["gzip", "none", "GZIP"],
    "hive.metastore.table.owner": ["someone"],
    "uuid": ["mine"],
}
TABLE = _COMMON | {
    "write.metadata.previous-versions-max": ["0", "2", "5"],
    "write.metadata.delete-after-commit.enabled": ["true", "false"],
    "write.parquet.compression-codec": ["snappy"],
    "commit.retry.num-retries": ["0", "7"],
    "engine.hive.enabled": ["true", "false"],
    "snapshot-count": ["99"],
    "default-sort-order": ["mine"],
    "numRows": ["5"],
}
VIEW = _COMMON | {
    "version.history.num-entries": ["1", "2", "4"],
    "replace.drop-dialect.allowed": ["true", "false"],
}


def random_properties(dice, choices):
    return {key: dice.pick(choices[key]) for key in dice.some(choices, 0, 3)}


def random_removal(dice, properties):
    return {"action": "remove-properties", "removals": dice.some([*properties, "absent"], 0, 2)}
