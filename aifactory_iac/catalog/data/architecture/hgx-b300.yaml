kind: architecture
description: HGX B300 servers (2-8-9-800), 8 GPUs and 8 x 2 x 400G east-west
server: hgx-b300
nodes_per_unit: 4
units_per_pod: 128
published_units: 32
east_west:
  planes: [2, 1, 4]
  gbps_per_gpu: 400
  nodes_per_leaf: 32
  rails_per_leaf: 2
  pair_up_to_units: 4
  consolidated_up_to_units: 3
north_south: {nodes_per_pair: 32, uplinks: 32}
oob: {nodes_per_leaf: 8}
rack_budget: {height_u: 48, power_kw: 60, weight_kg: 1000}
sources:
  nodes_per_unit, published_units:
    published: "NVIDIA Reference Architectures: Deep Dive"
  east_west, oob, north_south.nodes_per_pair:
    derived: from the switch counts of NVIDIA's enterprise-ras automation
  north_south.uplinks:
    our-choice: 1:1 with all that a leaf serves
  units_per_pod:
    our-choice: the nodes of 64 east-west leaves
  rack_budget:
    our-choice: one unit a rack
  east_west.planes:
    derived: from that design, and for four planes from the profile RA2.2 of NVIDIA's NIC Configuration Operator
