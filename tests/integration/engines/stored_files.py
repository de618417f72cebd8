"""What lies in a table's folder."""

from rest_client import local_path


def files_under(location, store):
    """Their names, without the hidden checksums that Hadoop keeps beside local files."""
    if location.startswith("file:"):
        return sorted(path.name for path in local_path(location).rglob("[!.]*") if path.is_file())
    prefix = location.split("/", 3)[3]
    listing = store.client().list_objects_v2(Bucket=store.bucket, Prefix=f"{prefix}/")
    return sorted(item["Key"].rpartition("/")[2] for item in listing.get("Contents", []))
