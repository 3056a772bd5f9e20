kind: server
model: GB300-tray
description: A compute tray of a GB300 NVL72 rack
gpus: 4
height_u: 1
power_kw: 7
weight_kg: 35
heat_to_liquid: 0.9
east_west:
  adapter: ConnectX-8
  count: 4
  ports: 2
  gbps: 400
north_south: {adapter: B3240, ports: 2, gbps: 400}
management: {mgmt: host, bmc: bmc, dpu-bmc: dpu}
sources:
  gpus, east_west, north_south, management: NVL72 AI Factory RA, March 2026
  height_u, power_kw, weight_kg: our choice, as a share of the rack's 142 kW
  heat_to_liquid: our choice; processors have cold plates, and drives and optics have fans
