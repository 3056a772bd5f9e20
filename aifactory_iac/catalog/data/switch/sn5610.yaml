kind: switch
extends: sn5600
model: SN5610
power_kw: 2.08
weight_kg: 26.9
cages:
  - count: 64
    connector: OSFP
    lanes: 8
    splits: {800: 1, 400: 2, 200: 4, 100: 8, 25: 8}
    double_split: 8
  - {count: 2, connector: SFP28, splits: {25: 1}}
sources:
  height_u, weight_kg:
    published: NVIDIA's SN5610 specifications
  power_kw:
    published: NVIDIA's SN5610 specifications, with optics
  cages:
    derived: those of the SN5600, and the second SFP28 of NVIDIA's specifications
