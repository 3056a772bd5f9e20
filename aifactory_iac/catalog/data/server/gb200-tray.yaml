kind: server
extends: gb300-tray
model: GB200-tray
description: A compute tray of a GB200 NVL72 rack, with ConnectX-8 as 2 x 400G Ethernet
power_kw: 5.75
pci:
sources:
  gpus, east_west, north_south, management:
    our-choice: as on a GB300 tray
  height_u, power_kw, weight_kg:
    our-choice: as a share of the rack's 120 kW
