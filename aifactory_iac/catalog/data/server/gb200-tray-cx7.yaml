kind: server
extends: gb200-tray
description: A compute tray of a GB200 NVL72 rack, with ConnectX-7
east_west: {adapter: ConnectX-7, ports: 1, connector: OSFP-flat}
pci:
  ew1p1: "0000:03:00.0"
  ew2p1: "0002:03:00.0"
  ew3p1: "0010:03:00.0"
  ew4p1: "0012:03:00.0"
sources:
  pci:
    published: the preset GB200-NVL of NVIDIA's k8s-launch-kit
  east_west:
    published: DGX SuperPOD GB200 RA
