kind: server
added_in: 0.3.0
extends: gb300-tray
model: DGX-GB300-tray
description: A compute tray of a DGX GB300 rack, with 4 ConnectX-8 as XDR InfiniBand
east_west: {ports: 1, gbps: 800, split_firmware: null, further_splits: null}
pci:
  ew1p2: null
  ew2p2: null
  ew3p2: null
  ew4p2: null
  ns1: "0016:03:00.0"
  ns2: "0016:03:00.1"
sources:
  gpus, east_west, north_south.adapter, north_south.gbps:
    second-hand: notes on the DGX SuperPOD GB300 RA
  north_south.ports:
    our-choice: one bond of both ports; the RA gives one to storage and one to in-band
  pci:
    published: the preset for a DGX GB300 tray of NVIDIA's k8s-launch-kit
