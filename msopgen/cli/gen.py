"""`msopgen gen`."""


def command() -> None:
    raise NotImplementedError
