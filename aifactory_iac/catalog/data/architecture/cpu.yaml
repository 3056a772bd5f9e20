kind: architecture
added_in: 0.3.0
description: CPU workers with no GPU and no east-west network
server: cpu-worker
nodes_per_unit: 16
units_per_pod: 16
published_units: 4096
north_south: {nodes_per_pair: 64, uplinks: 32, fallback_gbps: 100}
storage: {nodes_per_pair: 32}
oob: {nodes_per_leaf: 16}
rack_budget: {height_u: 48, power_kw: 30, weight_kg: 1000}
sources:
  nodes_per_unit, units_per_pod, rack_budget:
    our-choice: one unit a rack
  published_units, north_south, storage, oob:
    our-choice: no reference architecture sizes such a group
