kind: architecture
description: DGX SuperPOD B300, 8 GPUs and 8 x XDR 800G InfiniBand
server: dgx-b300-xdr
nodes_per_unit: 72
units_per_pod: 9
published_units: 18
east_west:
  switch: q3400
  planes: [1]
  planes_reason: each of its adapters is one InfiniBand port
  gbps_per_gpu: 800
  nodes_per_leaf: 72
  dedicated_reason: each rail of a unit has a leaf of its own
north_south: {nodes_per_pair: 36, uplinks: 32, support_servers: 5, border_leaves_past_units: 4}
storage: {fabric: infiniband, gbytes_per_node: 80, least_gbytes_per_node: 80, nodes_per_pair: 24}
oob: {spines: dedicated}
rack_budget: {height_u: 48, power_kw: 60, weight_kg: 1000}
sources:
  nodes_per_unit, published_units, east_west:
    published: DGX SuperPOD B300 Quantum-X800 RA (RA-11339-001)
  storage:
    published: the RA, which promises 80 GB/s a node
  storage.nodes_per_pair:
    our-choice: as many as a QM9700 serves at that rate
  units_per_pod:
    our-choice: the units of 72 east-west leaves
  north_south, oob:
    our-choice: sized by our rules, with spines of its own for OOB
  rack_budget:
    our-choice: for the RA's four systems a rack
