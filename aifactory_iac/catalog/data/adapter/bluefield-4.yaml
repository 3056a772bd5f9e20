kind: adapter
model: BlueField-4
description: A BlueField-4 DPU with two 400G ports
device_id: a2df
is_bluefield: true
sources:
  device_id, is_bluefield:
    published: the PCI table of Linux's mlx5 driver
