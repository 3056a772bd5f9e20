kind: server
model: HGX-B300
description: 8 Blackwell Ultra GPUs, 8 ConnectX-8 and a BlueField-3
gpus: 8
height_u: 10
power_kw: 14.5
weight_kg: 168
east_west:
  adapter: ConnectX-8
  count: 8
  ports: 2
  gbps: 400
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
north_south: {adapter: B3220, ports: 2, gbps: 200}
management: {mgmt: host, bmc: bmc, dpu-bmc: dpu}
sources:
  gpus, east_west, north_south:
    published: "NVIDIA Reference Architectures: Deep Dive, 2-8-9-800"
  height_u, power_kw, weight_kg:
    our-choice: those of a DGX B300; each maker's server differs
  management:
    our-choice: as on an NVL72 tray
  east_west.split_firmware, east_west.further_splits:
    published: the profile RA2.2 of NVIDIA's NIC Configuration Operator
