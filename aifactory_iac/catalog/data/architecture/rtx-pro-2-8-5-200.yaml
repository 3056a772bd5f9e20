kind: architecture
description: RTX PRO servers, 8 GPUs and 4 x 400G east-west
server: rtx-pro-2-8-5-200
nodes_per_unit: 4
units_per_pod: 32
published_units: 8
east_west:
  planes: [1]
  planes_reason: its east-west adapters have one port each
  gbps_per_gpu: 200
  nodes_per_leaf: 32
  rails_per_leaf: 2
  pair_up_to_units: 8
  consolidated_up_to_units: 4
  consolidated_by_default: true
north_south: {nodes_per_pair: 32, uplinks: 32}
oob: {nodes_per_leaf: 8}
rack_budget: {height_u: 48, power_kw: 30, weight_kg: 1000}
sources:
  nodes_per_unit, published_units, east_west:
    published: "NVIDIA Reference Architectures: Deep Dive"
  east_west.nodes_per_leaf:
    our-choice: what a leaf serves past 8 units
  north_south:
    our-choice: as for HGX B300
  oob:
    derived: from the switch counts of NVIDIA's enterprise-ras automation
  units_per_pod, rack_budget:
    our-choice: a pod of 128 nodes, and one unit a rack
