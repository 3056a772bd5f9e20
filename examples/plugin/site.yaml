format: 1
name: acme1
architecture: hgx-b300
units: 2
plugins: [acme-aifactory]
server: acme-b300
access:
  banner: Authorized use only.
