"""What the lab needs of the toolsets, which it must not know itself."""

from react_agent.toolsets import beside, canonical, check_answer, measures

__all__ = ["beside", "canonical", "check_answer", "measures"]
