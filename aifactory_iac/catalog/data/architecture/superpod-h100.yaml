kind: architecture
added_in: 0.3.0
extends: superpod-b200
description: DGX SuperPOD H100, 8 GPUs and 8 x NDR 400G InfiniBand
server: dgx-h100
switch: sn4600c
north_south: {gbps: 100, uplinks: 16, uplink_gbps_per_gpu: 3.125, border_leaves_past_units: 0}
dpus: null
rack_budget: {power_kw: 43}
sources:
  nodes_per_unit, switch:
    published: DGX SuperPOD H100 RA (RA-11333-001)
  published_units, east_west, storage:
    derived: from the RA's 127 systems in 4 units, sized as SuperPOD B200
  north_south:
    our-choice: 2:1 at the leaves, and an eighth of a node's two 100G ports toward the customer
  rack_budget:
    our-choice: for the RA's four systems a rack
