import pytest


@pytest.fixture
def start(spawn):
    """Start the workbench as a process, and return it with its address."""

    def run(*arguments):
        child = spawn("workbench", *arguments, "--no-browser")
        address = child.stdout.readline().strip()
        assert address, child.stderr.read()
        return child, address

    return run
