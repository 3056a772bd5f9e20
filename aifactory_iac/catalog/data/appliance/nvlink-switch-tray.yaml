kind: appliance
model: nvlink-switch-tray
description: One of the nine NVLink switch trays of an NVL72 rack
height_u: 1
power_kw: 1.5
weight_kg: 25
heat_to_liquid: 0.9
management: {mgmt1: host, mgmt2: host, bmc: bmc}
sources:
  height_u, power_kw, weight_kg:
    our-choice: as a share of the rack's 142 kW
  heat_to_liquid:
    our-choice: as for a compute tray
  management:
    published: NVIDIA Mission Control planning guide
