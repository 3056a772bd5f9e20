architecture: rtx-pro-2-8-5-200
format: 1
name: t
nodes: 1
services:
  ntp:
  - 192.0.2.1
support:
- admin: true
  count: 2
  name: admin
