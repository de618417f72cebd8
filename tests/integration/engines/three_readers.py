"""Reads what an engine has written from both sides of the gateway."""


class ThreeReaders:
    """The engine's catalogs `rest` and `hive`, and PyIceberg over Thrift, which shares no code with them."""

    def __init__(self, engine, over_thrift):
        self._engine = engine
        self._over_thrift = over_thrift

    def rows(self, table):
        """The sorted rows of `db.table`, on which all three must agree."""
        through_rest = sorted(self._engine.sql(f"SELECT * FROM rest.{table}"))
        through_hive = sorted(self._engine.sql(f"SELECT * FROM hive.{table}"))
        scanned = self._over_thrift.load_table(table).scan().to_arrow().to_pylist()
        by_pyiceberg = sorted(tuple(row.values()) for row in scanned)
        assert through_hive == through_rest, f"Hive reads {through_hive}, and REST {through_rest}"
        assert by_pyiceberg == through_rest, f"PyIceberg reads {by_pyiceberg}, and REST {through_rest}"
        return through_rest
