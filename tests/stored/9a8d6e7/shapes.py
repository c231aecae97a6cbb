from typing import Optional, Literal, Annotated
from pydantic import BaseModel, Field
from langchain_core.tools import tool, Tool
class F(BaseModel):
    size: Optional[int]=Field(None,description="cm")
    tags: list[str]=[]
def a(q: str):
    """A.

    Args:
        q: the q
    """
def b(x: Optional[str]=None):
    """B."""
def c(f: F, n: int|None=3, u: Literal["a","b"]="a"):
    """C."""
def g(x: str|None):
    """G."""
@tool
def d(x: Optional[str]=None):
    """D."""
@tool
def e(x: Optional[str], y: Optional[int]=None):
    """E."""
h=Tool("h",lambda s:s,"H.")
