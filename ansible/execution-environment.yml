---
# An image for AWX. From the repository's root:
#   pip wheel --no-deps --wheel-dir ansible/dist .
#   ansible-builder build --file ansible/execution-environment.yml --tag aifactory-ee
version: 3
images:
  base_image:
    name: python:3.12-slim
options:
  package_manager_path: /usr/bin/apt-get
dependencies:
  python_interpreter:
    python_path: /usr/local/bin/python3
  ansible_core:
    package_pip: ansible-core>=2.19
  ansible_runner:
    package_pip: ansible-runner
additional_build_files:
  - src: dist/*.whl
    dest: wheels
additional_build_steps:
  append_final:
    - RUN apt-get update && apt-get install -y --no-install-recommends openssh-client sshpass
    # The wheel holds the collection too.
    - COPY _build/wheels /tmp/wheels
    - RUN $PYCMD -m pip install --no-cache-dir /tmp/wheels/*.whl
