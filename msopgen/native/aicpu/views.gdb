# Shows a kernel's tensors by dtype, shape and first elements. It needs a gdb that has Python.
define show-arguments
  info args
end
set print pretty on
python
import struct

SHOWN = 8


def vector_items(vector):
    start, end = vector["_M_impl"]["_M_start"], vector["_M_impl"]["_M_finish"]
    return [start[i] for i in range(int(end - start))]


class Float16:
    def __init__(self, value):
        self.value = value

    def to_string(self):
        bits = struct.pack("<H", int(self.value["bits_"]))
        is_half = int(self.value.type.strip_typedefs().template_argument(0)) == 5
        return "%g" % (struct.unpack("<e", bits) if is_half else struct.unpack("<f", b"\0\0" + bits))


class View:
    def __init__(self, value):
        self.value = value

    def to_string(self):
        slot = self.value["slot_"].dereference()
        if not slot["tensor"]:
            return "absent"
        text = "%s %s" % (str(slot["dtype"]).rpartition(":")[2], [int(dim) for dim in vector_items(slot["shape"])])
        if not str(self.value.type.strip_typedefs().unqualified()).startswith("msopgen::View<"):
            return text
        size = int(slot["size"])
        items = [str(self.value["data_"][i]).partition(" '")[0] for i in range(min(size, SHOWN))]
        return "%s = {%s%s}" % (text, ", ".join(items), ", ..." if size > SHOWN else "")


class Common:
    def __init__(self, value):
        self.value = value

    def to_string(self):
        return "block %d of %d" % (int(self.value["block"]["id"]), int(self.value["block"]["count"]))


def printer(value):
    name = value.type.strip_typedefs().tag or ""
    if name.startswith(("msopgen::View<", "msopgen::AnyView<")) and name.endswith(">"):
        return View(value)
    if name.startswith("msopgen::Float16<") and name.endswith(">"):
        return Float16(value)
    return Common(value) if name == "msopgen::CommonArgs" else None


gdb.pretty_printers.append(printer)
end
