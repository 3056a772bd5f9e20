kind: server
added_in: 0.3.0
model: Vera-Rubin-tray
description: A compute tray of a Vera Rubin NVL72 rack, with 8 ConnectX-9 and a BlueField-4
gpus: 4
height_u: 1
power_kw: 11
weight_kg: 40
heat_to_liquid: 0.95
east_west:
  adapter: ConnectX-9
  count: 4
  ports: 2
  ports_per_adapter: 1
  gbps: 800
  connector: OSFP224-flat
north_south: {adapter: BlueField-4, ports: 2, gbps: 400}
management: {mgmt: host, bmc: bmc, dpu-bmc: dpu}
sources:
  gpus, east_west, north_south:
    second-hand: notes on the DGX SuperPOD Spectrum-X RA with Vera Rubin NVL72
  height_u, power_kw, weight_kg, heat_to_liquid:
    our-choice: an estimate; no source confirms them
  management:
    our-choice: as on a GB300 tray
