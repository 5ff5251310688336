"""`msopgen check`."""


def command() -> None:
    raise NotImplementedError
