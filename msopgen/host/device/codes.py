"""The links between a project and a device, each of which can be the missing one."""

from msopgen.diagnostics import Code


class DeviceCode(Code):
    NO_DRIVER = "No NPU can be opened: its driver is missing, or the user may not use it."
    NOT_INSTALLED = "No installed package has the operator."
    CUSTOM_OPP_PATH = "ASCEND_CUSTOM_OPP_PATH does not name the folder of the installed package."
    VENDOR_ORDER = "CANN does not load the project's vendor, or takes the operator from another one first."
    WRONG_CHIP = "The installed operator was not built for the device's chip."
    OLD_PACKAGE = "The project's sources have changed since its package was installed."
    DEVICE_FAILED = "A call of the device's runtime failed."
