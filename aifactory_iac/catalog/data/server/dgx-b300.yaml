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
  split_firmware:
    - NUM_OF_PF=2
    - NUM_OF_PLANES_P1=0
    - LAG_RESOURCE_ALLOCATION=0
    - MODULE_SPLIT_M0[0..3]=0x1
    - MODULE_SPLIT_M0[4..7]=0x2
    - MODULE_SPLIT_M0[8..15]=0xff
  further_splits:
    4:
      - NUM_OF_PF=4
      - NUM_OF_PLANES_P1=0
      - LAG_RESOURCE_ALLOCATION=0
      - MODULE_SPLIT_M0[0..1]=0x1
      - MODULE_SPLIT_M0[2..3]=0x2
      - MODULE_SPLIT_M0[4..5]=0x3
      - MODULE_SPLIT_M0[6..7]=0x4
      - MODULE_SPLIT_M0[8..15]=0xff
pci:
sources:
  gpus, height_u, power_kw, weight_kg, east_west, storage:
    published: DGX SuperPOD B300 RA (RA-11337-001)
  east_west.split_firmware, east_west.further_splits:
    published: the profile RA2.2 of NVIDIA's NIC Configuration Operator
