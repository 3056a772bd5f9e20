kind: server
model: GB300-tray
description: A compute tray of a GB300 NVL72 rack
gpus: 4
height_u: 1
power_kw: 7
weight_kg: 35
heat_to_liquid: 0.9
east_west:
  adapter: ConnectX-8
  count: 4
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
north_south: {adapter: B3240, ports: 2, gbps: 400}
management: {mgmt: host, bmc: bmc, dpu-bmc: dpu}
pci:
  ew1p1: "0000:03:00.0"
  ew1p2: "0000:03:00.1"
  ew2p1: "0002:03:00.0"
  ew2p2: "0002:03:00.1"
  ew3p1: "0010:03:00.0"
  ew3p2: "0010:03:00.1"
  ew4p1: "0012:03:00.0"
  ew4p2: "0012:03:00.1"
sources:
  pci:
    published: the preset for a GB300 tray of NVIDIA's k8s-launch-kit; the DPU's address differs by maker
  gpus, east_west, north_south, management:
    published: NVL72 AI Factory RA, March 2026
  height_u, power_kw, weight_kg:
    our-choice: as a share of the rack's 142 kW
  heat_to_liquid:
    our-choice: processors have cold plates, and drives and optics have fans
  east_west.split_firmware, east_west.further_splits:
    published: the profile RA2.2 of NVIDIA's NIC Configuration Operator
