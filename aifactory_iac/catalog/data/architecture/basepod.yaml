kind: architecture
added_in: 0.3.0
description: DGX BasePOD, 2 to 8 DGX B200, H200 or H100 and 8 x NDR 400G InfiniBand
server: dgx-b200
switch: sn4600c
nodes_per_unit: 2
units_per_pod: 12
published_units: 4
east_west:
  switch: qm9700
  planes: [1]
  planes_reason: each of its adapters is one InfiniBand port
  gbps_per_gpu: 400
  nodes_per_leaf: 12
  rails_per_leaf: 2
  pair_up_to_units: 3
  dedicated_reason: its east-west network is InfiniBand
north_south:
  nodes_per_pair: 8
  uplinks: 16
  gbps: 100
  fallback_gbps: 100
  uplink_gbps_per_gpu: 12.5
  support_servers: 5
rack_budget: {height_u: 48, power_kw: 30, weight_kg: 1000}
sources:
  switch, published_units, east_west, north_south.support_servers:
    published: DGX BasePOD RA (RA-11127-001)
  north_south.gbps, north_south.fallback_gbps:
    derived: from the ports of the SN4600C
  east_west.pair_up_to_units, east_west.nodes_per_leaf, east_west.rails_per_leaf:
    our-choice: the RA's two switches while they have ports left for UFM, and then four leaves under two spines
  north_south:
    our-choice: what one pair of SN4600C has ports for
  nodes_per_unit, units_per_pod, rack_budget:
    our-choice: a unit is the RA's smallest size, in one rack
