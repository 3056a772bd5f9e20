# An architecture and a server that are not in the catalog: both are files beside this one.
format: 1
name: dub1
architecture: acme-pod
units: 3
