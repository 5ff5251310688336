"""`msopgen remove`."""


def command() -> None:
    raise NotImplementedError
