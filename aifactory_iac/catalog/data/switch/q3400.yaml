kind: switch
model: Q3400
description: Quantum-X800 InfiniBand switch, 144 x XDR 800G
height_u: 4
power_kw: 7
weight_kg: 60
cages:
  - {count: 72, connector: OSFP, lanes: 8, splits: {800: 2}}
ufm_cage: {port: fnm1, connector: OSFP, gbps: 800}
system: nvos
routes: 49151
sources:
  cages, system:
    derived: from the ports in the DGX SuperPOD B300 Quantum-X800 RA, and NVOS's names for them
  height_u, power_kw, weight_kg:
    our-choice: not confirmed against a data sheet
  routes:
    derived: the unicast LIDs of an InfiniBand subnet
  ufm_cage:
    derived: from NVIDIA's tests of NVOS, which expect 800G on fnm1 of a Q3400; the UFM appliance is listed with 400G adapters
