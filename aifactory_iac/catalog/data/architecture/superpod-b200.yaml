kind: architecture
description: DGX SuperPOD B200, 8 GPUs and 8 x NDR 400G InfiniBand
server: dgx-b200
nodes_per_unit: 32
units_per_pod: 4
published_units: 64
east_west:
  switch: qm9700
  planes: [1]
  planes_reason: each of its adapters is one InfiniBand port
  gbps_per_gpu: 400
  nodes_per_leaf: 32
  dedicated_reason: each rail of a unit has a leaf of its own
north_south: {nodes_per_pair: 32, uplinks: 32, support_servers: 5, border_leaves_past_units: 4}
storage: {fabric: infiniband, gbytes_per_node: 75, least_gbytes_per_node: 40}
oob: {spines: dedicated}
dpus: {mode: nic}
rack_budget: {height_u: 48, power_kw: 30, weight_kg: 1000}
sources:
  nodes_per_unit, published_units, east_west:
    published: DGX SuperPOD B200 RA (RA-11334-001)
  storage:
    derived: from the RA's 4:3 on the node side; it promises over 40 GB/s a node
  units_per_pod:
    our-choice: the units of 32 east-west leaves
  north_south, oob:
    our-choice: sized by our rules, with spines of its own for OOB
  dpus:
    published: as a DGX B200 is shipped
  rack_budget:
    our-choice: for the RA's two systems a rack
