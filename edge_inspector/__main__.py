from edge_inspector.cli.main import main

main(prog_name="edge-inspector")
