# GM_ADDR points to bytes, which gdb would show as a string. It needs a gdb that has Python.
python
class Address:
    def __init__(self, value):
        self.value = value

    def to_string(self):
        return hex(int(self.value))


gdb.pretty_printers.append(lambda value: Address(value) if str(value.type) == "uint8_t *" else None)
end
