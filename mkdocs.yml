# `mkdocs serve` shows the manual, with search.
site_name: aifactory
site_dir: dist/manual
use_directory_urls: false
strict: true
hooks: [docs/mkdocs_hooks.py]
exclude_docs: "*.py"
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
theme:
  name: readthedocs
  highlightjs: false
extra_css: [manual.css]
markdown_extensions:
  - toc: {permalink: true}
nav:
  - index.md
  - Start:
      - tutorial.md
      - checklist.md
      - glossary.md
  - Plan:
      - site-file.md
      - compute-groups.md
      - own-architecture.md
      - review.md
      - report.md
      - bill.md
      - lab.md
      - air.md
  - Bring up:
      - sheets.md
      - preflight.md
      - admin-servers.md
      - day-zero.md
      - ansible.md
      - pulumi.md
      - verify.md
      - bmcs.md
      - dpus.md
      - nvlink.md
      - nodes.md
      - adapters.md
      - gpus.md
      - infiniband.md
      - slurm.md
      - kubernetes.md
      - kubernetes-jobs.md
      - acceptance.md
  - Operate:
      - operations.md
      - lock.md
      - tenants.md
      - handover.md
      - access.md
      - upgrades.md
      - replacing.md
      - monitoring.md
      - netbox.md
  - Reference:
      - Keys of the site file: reference/site-keys.md
      - reference/commands.md
      - output.md
      - architectures.md
      - addressing.md
      - switch-configs.md
      - proofs.md
      - config-rules.md
      - python-api.md
      - plugins.md
      - performance.md
      - changelog.md
  - Develop:
      - development.md
      - testing.md
