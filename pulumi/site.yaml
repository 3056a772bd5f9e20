format: 1
name: lab1
architecture: hgx-b300
units: 2
grow_to: 4
