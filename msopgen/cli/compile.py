"""`msopgen compile`."""


def command() -> None:
    raise NotImplementedError
