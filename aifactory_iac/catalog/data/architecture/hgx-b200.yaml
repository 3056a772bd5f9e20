kind: architecture
description: HGX B200 servers (2-8-9-400), 8 GPUs and 8 x 400G east-west
server: hgx-b200
nodes_per_unit: 4
units_per_pod: 128
published_units: 16
east_west:
  planes: [1]
  planes_reason: its east-west adapters have one port each
  gbps_per_gpu: 400
  nodes_per_leaf: 32
  rails_per_leaf: 2
  pair_up_to_units: 4
  consolidated_up_to_units: 3
  consolidated_by_default: true
north_south: {nodes_per_pair: 32, uplinks: 32}
rack_budget: {height_u: 48, power_kw: 60, weight_kg: 1000}
sources:
  nodes_per_unit, published_units:
    published: NVIDIA's enterprise-ras automation, 2-8-9-400
  east_west:
    published: that automation, which has one switch pair up to 12 nodes
  east_west.nodes_per_leaf, east_west.rails_per_leaf, east_west.pair_up_to_units:
    our-choice: as for HGX B300
  units_per_pod, north_south, rack_budget:
    our-choice: as for HGX B300
