from react_agent.cli import main

main()
