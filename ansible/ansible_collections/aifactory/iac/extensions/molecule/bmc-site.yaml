---
format: 1
name: m
architecture: rtx-pro-2-8-5-200
nodes: 2
support:
  - {name: admin, count: 2, admin: true}
bmcs:
  nodes:
    bios: {SriovEnable: true}
    boot_order: [PXEv4]
