kind: server
added_in: 0.3.0
model: DGX-Rubin-NVL8
description: 8 Rubin GPUs, 8 ConnectX-9 as XDR InfiniBand, and a BlueField-4
gpus: 8
height_u: 2
power_kw: 28
weight_kg: 70
heat_to_liquid: 0.9
east_west: {adapter: ConnectX-9, count: 8, gbps: 800, connector: OSFP224-flat}
north_south: {adapter: BlueField-4, ports: 2, gbps: 400}
management: {mgmt: host, bmc: bmc, dpu-bmc: dpu}
sources:
  gpus, east_west, north_south.adapter:
    second-hand: notes on the DGX SuperPOD Rubin NVL8 RA
  power_kw:
    second-hand: an eighth of a rack's 225 kW in those notes
  north_south, management:
    our-choice: as on a Vera Rubin tray
  height_u, weight_kg, heat_to_liquid:
    our-choice: an estimate
