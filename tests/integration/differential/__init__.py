"""Sends the same random operations to the gateway and to Java's HiveCatalog, and compares what they leave."""
