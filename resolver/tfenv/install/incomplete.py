"""Wheels that lost files in the cache, as when a cluster purges old files from its disk."""

from tfenv.base.requirements import name_of_info_folder
from tfenv.base.textfiles import read_system_file
from tfenv.prefix.contents import Inventory


def incomplete_wheels(inventory: Inventory) -> list[str]:
    """uv links whatever is left of a wheel, and reports no error."""
    _, files, claims = inventory
    missing = (name for name in claims.keys() - files.keys() if "__pycache__" not in name)
    listings = {claim.listing for name in missing for claim in claims[name]}
    # conda's packages bring lists of files that are not there.
    of_uv = (
        listing
        for listing in listings
        if read_system_file(listing.with_name("INSTALLER")).strip() == "uv"
    )
    return sorted(name_of_info_folder(listing.parent) for listing in of_uv)
