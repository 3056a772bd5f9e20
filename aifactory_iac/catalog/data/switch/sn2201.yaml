kind: switch
model: SN2201
description: Management switch, 48 x 1G and 4 x 100G
height_u: 1
power_kw: 0.1
weight_kg: 7.4
cages:
  - {count: 48, connector: RJ45, splits: {1: 1}}
  - {count: 4, connector: QSFP28, lanes: 4, splits: {100: 1}}
chip: spectrum-1
routes: 64000
neighbours: 32000
sources:
  height_u, power_kw, weight_kg, cages, chip:
    published: NVIDIA's SN2201 specifications
  routes, neighbours:
    published: Cumulus Linux 5.15 user guide, the default forwarding profile of Spectrum 1
