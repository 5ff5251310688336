"""A project on the disk, joined to the back end that runs its kernels."""
