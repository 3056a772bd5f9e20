kind: architecture
added_in: 0.3.0
extends: gb300-nvl72
description: DGX SuperPOD Vera Rubin, 3 NVL72 racks to a unit and 4 x 2 x 800G Ethernet
server: vera-rubin-tray
switch: sn5610
nodes_per_unit: 54
units_per_pod: 8
published_units: 32
east_west:
  switch: sn6600
  planes: [2]
  planes_reason: each rail has two adapters, one for each plane
  gbps_per_gpu: 800
  nodes_per_leaf: 54
  uplinks: 64
  dedicated_reason: each rail and plane of a unit has a leaf of its own
north_south: {border_leaves_past_units: 2}
oob: {spines: dedicated}
dpus: {mode: nic, zero_trust: null}
rack_budget: {power_kw: 230, weight_kg: 1800}
integrated_rack: {nvlink_topology: vr_nvl72r1_c2g4_topology}
sources:
  nodes_per_unit, published_units, east_west:
    second-hand: notes on the DGX SuperPOD Spectrum-X RA with Vera Rubin NVL72, table 3
  switch, north_south, oob:
    our-choice: as for SuperPOD GB300
  dpus:
    our-choice: the Arm side of a BlueField-4 is not set up here
  units_per_pod:
    our-choice: the units of 64 east-west leaves
  rack_budget:
    our-choice: an estimate; no source confirms power or weight
  integrated_rack:
    our-choice: laid out as a GB300 rack
  integrated_rack.nvlink_topology:
    published: the name in NVIDIA's Infra Controller
