kind: architecture
description: GB300 NVL72 racks (2-4-5-800), 18 trays of 4 GPUs and 4 x 2 x 400G east-west
server: gb300-tray
nodes_per_unit: 18
units_per_pod: 32
published_units: 8
east_west:
  planes: [2, 4]
  planes_reason: its reference architecture splits every 800G adapter between planes
  gbps_per_gpu: 400
  nodes_per_leaf: 36
  dedicated_reason: its reference architecture gives each rail and plane a leaf of its own
north_south: {nodes_per_pair: 36, uplinks: 36, support_servers: 12, support_ports: 4}
dpus: {mode: dpu, zero_trust: true}
rack_budget: {height_u: 48, power_kw: 142, weight_kg: 1500}
integrated_rack:
  nodes: [11, 12, 13, 14, 15, 16, 17, 18, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37]
  oob_leaves: [45, 46]
  nvlink_topology: gb300_nvl72r1_c2g4_topology
  parts:
    - {role: nvlink-switch, appliance: nvlink-switch-tray, positions: [19, 20, 21, 22, 23, 24, 25, 26, 27]}
    - {role: power-shelf, appliance: power-shelf, positions: [6, 7, 8, 9, 39, 40, 41, 42]}
    - {role: cdu, appliance: cdu, positions: [1]}
sources:
  nodes_per_unit, published_units, east_west, dpus:
    published: NVL72 AI Factory RA, March 2026
  north_south.support_servers, north_south.support_ports, rack_budget, integrated_rack.parts:
    published: NVL72 AI Factory RA, March 2026
  north_south:
    derived: from the RA's switch counts
  units_per_pod:
    our-choice: the racks of 64 east-west leaves
  rack_budget.weight_kg:
    our-choice: an estimate
  integrated_rack.nodes, integrated_rack.oob_leaves:
    our-choice: the RA says what a rack holds, and not in which rack unit
  integrated_rack.nvlink_topology:
    published: Fabric Manager's name for the topology
  east_west.planes:
    derived: from that design, and for four planes from the profile RA2.2 of NVIDIA's NIC Configuration Operator
