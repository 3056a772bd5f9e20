# A site that has to fit into an existing network, and so says most of what a site can say.
format: 1
name: ams2
architecture: hgx-b300
nodes: 30
grow_to: 16
switch: sn5610
cumulus: 5.17
scheduler: slurm

oob:
  spines: dedicated

support:
  - {name: admin, count: 2, admin: true}
  - {name: control, count: 3}
  - {name: login, count: 2, gbps: 100}

storage:
  groups:
    - {name: datasets, count: 6, ports: 4, gbps: 200}
    - {name: checkpoints, count: 4, ports: 2, gbps: 400}
    - {name: homes, count: 2, ports: 2, gbps: 100, network: north-south}

uplink:
  routing: static
  links: 16
  gbps: 400
  subnet: 172.30.0.0/28
  next_hop: 172.30.0.1

pools:
  site: 10.40.0.0/16
  east_west: 100.64.0.0/16
  reserved: [10.40.0.0/24]

vlans:
  range: 2000-2399
  extra:
    - {name: inference, id: 310, subnet: 172.30.16.0/24, members: [nodes]}
    - {name: backup, id: 320, subnet: 172.30.17.0/24, vrf: BACKUP, members: [support, storage]}

as_numbers: 64512-65534

naming:
  node: "{site}-gpu{number:03}"

racks:
  power_kw: 17
  compute: {power_kw: 44}

services:
  domain: ams2.example.net
  dns: [192.0.2.53, 192.0.2.54]
  ntp: [ntp1.example.net, ntp2.example.net]
  syslog:
    - {host: logs.example.net, port: 601, protocol: tcp}

nvue:
  roles:
    all:
      system:
        contact: noc@example.net
  switches:
    ams2-ns-p01-leaf01:
      interface:
        swp1s0:
          link: {fec: rs}
