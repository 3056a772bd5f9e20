kind: server
model: Acme G8
gpus: 8
height_u: 6
power_kw: 9.5
weight_kg: 95
east_west: {adapter: ConnectX-7, count: 4, gbps: 400}
north_south: {adapter: ConnectX-7, ports: 2, gbps: 100}
management: {mgmt: host, bmc: bmc}
