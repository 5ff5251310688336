"""Programs that launch their own kernels, with the emulator in the place of a toolkit and a device."""
