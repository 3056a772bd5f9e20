kind: architecture
description: Eight Acme servers to a unit, on one plane
server: acme-g8
nodes_per_unit: 8
units_per_pod: 16
published_units: 8
east_west:
  planes: [1]
  nodes_per_leaf: 16
  rails_per_leaf: 2
north_south: {nodes_per_pair: 32, uplinks: 16, support_servers: 4}
rack_budget: {height_u: 42, power_kw: 40, weight_kg: 900}
