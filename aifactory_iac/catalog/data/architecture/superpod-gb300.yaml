kind: architecture
added_in: 0.3.0
extends: gb300-nvl72
description: DGX SuperPOD GB300, 8 NVL72 racks to a unit and 4 x XDR 800G InfiniBand
server: dgx-gb300-tray
switch: sn5610
nodes_per_unit: 144
units_per_pod: 4
published_units: 8
east_west:
  switch: q3400
  planes: [1]
  planes_reason: each of its adapters is one InfiniBand port
  gbps_per_gpu: 800
  nodes_per_leaf: 72
  ufm_port: fnm1
  dedicated_reason: each rail of four racks has a leaf of its own
north_south: {border_leaves_past_units: 1}
oob: {spines: dedicated}
sources:
  nodes_per_unit, published_units, east_west:
    second-hand: notes on the DGX SuperPOD GB300 RA
  east_west.ufm_port:
    our-choice: every other port is full, and the RA gives up no tray
  switch:
    our-choice: the SN5600 is listed as end of life
  north_south, dpus:
    our-choice: as for GB300 NVL72
  oob:
    our-choice: as for SuperPOD GB200
  units_per_pod:
    our-choice: the units of 32 east-west leaves
