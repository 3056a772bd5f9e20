kind: architecture
extends: gb200-nvl72
description: DGX SuperPOD GB200, 8 NVL72 racks to a unit and 4 x NDR 400G InfiniBand
server: dgx-gb200-tray
nodes_per_unit: 144
units_per_pod: 1
published_units: 16
east_west:
  switch: qm9700
  planes: [1]
  planes_reason: each of its adapters is one InfiniBand port
  nodes_per_leaf: 18
  dedicated_reason: each rail of a rack has a leaf of its own
  three_tiers_from_units: 2
  groups_by_rail: true
north_south: {uplinks: 24, border_leaves_past_units: 1}
oob: {spines: dedicated}
variants: null
sources:
  nodes_per_unit, published_units, east_west:
    published: DGX SuperPOD GB200 RA
  north_south:
    our-choice: 24 uplinks are 3:2, within the RA's 5:3 on the node side
  units_per_pod:
    derived: the RA's spine groups, one set a unit
  oob:
    our-choice: sized by our rules, with spines of its own for OOB
