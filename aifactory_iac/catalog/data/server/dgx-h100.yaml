kind: server
added_in: 0.3.0
extends: dgx-b200
model: DGX-H100
description: 8 H100 GPUs, 8 ConnectX-7, and 2 dual-port ConnectX-7 in place of DPUs
height_u: 8
power_kw: 10.2
weight_kg: 130.45
north_south: {adapter: ConnectX-7, gbps: 100}
storage: {adapter: ConnectX-7}
management: {dpu1-bmc: null, dpu2-bmc: null}
sources:
  gpus, east_west, north_south, storage:
    published: DGX SuperPOD H100 RA (RA-11333-001)
  height_u, power_kw, weight_kg:
    second-hand: notes on the DGX H100 user guide
  card_ports, pci:
    published: the port map in the DGX H100 user guide
  management:
    our-choice: the RA cables the BMC alone, and we manage the host too
