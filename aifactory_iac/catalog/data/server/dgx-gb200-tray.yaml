kind: server
extends: gb200-tray-cx7
model: DGX-GB200-tray
description: A compute tray of a DGX GB200 rack, with 4 ConnectX-7 and 4 x 200G Ethernet
north_south: {adapter: BlueField-3, gbps: 200}
storage: {adapter: BlueField-3, ports: 2, gbps: 200}
card_ports: [ns, st]
pci:
  ns1: "0006:03:00.0"
  st1: "0006:03:00.1"
  ns2: "0016:03:00.0"
  st2: "0016:03:00.1"
sources:
  gpus, east_west, north_south, management:
    published: DGX SuperPOD GB200 RA; the OOB ports are as on a GB300 tray
  storage:
    published: DGX SuperPOD GB200 RA
  card_ports:
    second-hand: interface names reported from GB200 trays
  pci:
    published: the preset GB200-NVL of NVIDIA's k8s-launch-kit
