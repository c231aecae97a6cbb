from react_agent.cli.main import main

main()
