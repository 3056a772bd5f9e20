name: "lab1"
description: An AI factory, from the site file beside this one
runtime: {name: python, options: {virtualenv: "../.venv"}}
plugins:
  providers:
    # Pulumi looks for a provider on its own PATH, not in the project's environment.
    - name: aifactory
      path: "../.venv/bin"
