"""The base class for the API's ``progress`` argument."""

from tfenv.base.progress import SILENT, Progress

__all__ = ["SILENT", "Progress"]
