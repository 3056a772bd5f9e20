kind: architecture
description: DGX SuperPOD B300, 8 GPUs and 8 x 2 x 400G Spectrum-X Ethernet
server: dgx-b300
nodes_per_unit: 64
units_per_pod: 8
published_units: 16
east_west:
  planes: [2, 4]
  planes_reason: its reference architecture splits every 800G adapter between planes
  gbps_per_gpu: 400
  nodes_per_leaf: 64
  dedicated_reason: each rail of a unit has a leaf of its own
north_south: {nodes_per_pair: 32, uplinks: 32, support_servers: 5, border_leaves_past_units: 4}
storage: {fabric: roce, gbytes_per_node: 75, least_gbytes_per_node: 40}
oob: {spines: dedicated}
rack_budget: {height_u: 48, power_kw: 60, weight_kg: 1000}
sources:
  nodes_per_unit, published_units, east_west:
    published: DGX SuperPOD B300 Spectrum-4 RA (RA-11337-001)
  storage:
    our-choice: one of the RA's two fabrics, at the 4:3 of SuperPOD B200; it promises over 40 GB/s a node
  units_per_pod:
    our-choice: the units of 64 east-west leaves
  north_south, oob:
    our-choice: sized by our rules, with spines of its own for OOB
  rack_budget:
    our-choice: for the RA's four systems a rack
  east_west.planes:
    derived: from that design, and for four planes from the profile RA2.2 of NVIDIA's NIC Configuration Operator
