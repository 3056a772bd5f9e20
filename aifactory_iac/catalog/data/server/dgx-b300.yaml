kind: server
extends: dgx-b200
model: DGX-B300
description: 8 Blackwell Ultra GPUs, 8 ConnectX-8 as 2 x 400G Ethernet, and 2 BlueField-3
power_kw: 14.5
weight_kg: 168
east_west:
  adapter: ConnectX-8
  ports: 2
  adapters_per_cage: 1
pci:
sources:
  gpus, height_u, power_kw, weight_kg, east_west, storage: DGX SuperPOD B300 RA (RA-11337-001)
