"""`msopgen convert`."""


def command() -> None:
    raise NotImplementedError
