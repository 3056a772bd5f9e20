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
  height_u, power_kw, weight_kg, system, part: NVIDIA's QM9700 specifications
  cages: NVIDIA's specifications; that a 200G link takes a whole port is our choice
  routes: the unicast LIDs of an InfiniBand subnet
