"""How long operations tell what they are doing."""


class Progress:
    """Reports nothing. The command line passes one that draws."""

    def step(self, text: str) -> None:
        """A new stage begins."""

    def remark(self, text: str) -> None:
        """Something that the user should read."""

    def transfer(self, label: str, done: int, total: int) -> None:
        """Bytes of a download so far."""

    def to_come(self, size: int) -> None:
        """Bytes of the downloads that wait their turn."""

    def count(self, label: str, done: int, total: int) -> None:
        """Items of a batch so far."""

    def pause(self) -> None:
        """Stops drawing until the next step, so that a question can be asked."""


class OnlyTransfers(Progress):
    """For work that runs beside the step which is being shown."""

    def __init__(self, shown: Progress) -> None:
        self._shown = shown

    def transfer(self, label: str, done: int, total: int) -> None:
        self._shown.transfer(label, done, total)

    def to_come(self, size: int) -> None:
        self._shown.to_come(size)


SILENT = Progress()
