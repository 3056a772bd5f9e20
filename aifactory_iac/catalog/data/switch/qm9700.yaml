kind: switch
model: QM9700
description: Quantum-2 InfiniBand switch, 64 x NDR 400G
height_u: 1
power_kw: 1.72
weight_kg: 14.8
cages:
  - {count: 32, connector: OSFP, lanes: 8, splits: {400: 2, 200: 2}}
system: mlnx-os
part: MQM9700
routes: 49151
sources:
  height_u, power_kw, weight_kg, system, part:
    published: NVIDIA's QM9700 specifications
  cages:
    derived: from NVIDIA's specifications, with a whole port for a 200G link
  routes:
    derived: the unicast LIDs of an InfiniBand subnet
