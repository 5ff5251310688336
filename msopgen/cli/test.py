"""`msopgen test`."""


def command() -> None:
    raise NotImplementedError
