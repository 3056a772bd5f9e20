# Two NVL72 racks today, laid out so that eight move no cable.
format: 1
name: osl1
architecture: gb300-nvl72
units: 2
grow_to: 8
switch: sn5610
scheduler: kubernetes
pools:
  site: 10.40.0.0/16
  east_west: 10.128.0.0/16
