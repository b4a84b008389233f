from model_tools.cli import main

main(prog_name="model-tools")
