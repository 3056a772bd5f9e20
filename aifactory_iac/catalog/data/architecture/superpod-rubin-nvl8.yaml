kind: architecture
added_in: 0.3.0
description: DGX SuperPOD Rubin NVL8, 8 GPUs and 8 x XDR 800G InfiniBand
server: dgx-rubin-nvl8
switch: sn5610
nodes_per_unit: 72
units_per_pod: 9
published_units: 4
east_west:
  switch: q3400
  planes: [1]
  planes_reason: each of its adapters is one InfiniBand port
  gbps_per_gpu: 800
  nodes_per_leaf: 72
  ufm_port: fnm1
  dedicated_reason: each rail of a unit has a leaf of its own
north_south: {nodes_per_pair: 36, uplinks: 36, support_servers: 5}
storage: {fabric: north-south}
oob: {spines: shared}
dpus: {mode: nic}
rack_budget: {height_u: 48, power_kw: 225, weight_kg: 1500}
sources:
  switch, nodes_per_unit, east_west, oob:
    second-hand: notes on the DGX SuperPOD Rubin NVL8 RA
  published_units:
    second-hand: notes on that RA; a copy of its parts table (SP-12834-001) disagrees, and has 8 units
  storage:
    second-hand: notes on that RA; a copy of its parts table disagrees, and has a storage fabric on BlueField-3
  rack_budget.power_kw:
    second-hand: notes on that RA, for 8 systems a rack; a copy of its parts table disagrees, and has 4
  east_west.ufm_port:
    our-choice: every other port is full, and a unit keeps its 72 systems
  north_south:
    our-choice: 1:1 at the leaves
  dpus:
    our-choice: as on the other DGX systems
  units_per_pod:
    our-choice: the units of 72 east-west leaves
  rack_budget:
    our-choice: an estimate
