"""`msopgen new`."""


def command() -> None:
    raise NotImplementedError
