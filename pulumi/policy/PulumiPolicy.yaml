description: Refuses a plan with failed checks
runtime: {name: python, options: {virtualenv: "../../.venv"}}
