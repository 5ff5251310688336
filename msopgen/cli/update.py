"""`msopgen update`."""


def command() -> None:
    raise NotImplementedError
