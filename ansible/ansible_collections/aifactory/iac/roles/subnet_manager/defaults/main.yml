---
subnet_manager_software: auto
subnet_manager_interfaces: {}
subnet_manager_packages: [opensm, infiniband-diags]
subnet_manager_allow_reroute: false
subnet_manager_service: opensm
