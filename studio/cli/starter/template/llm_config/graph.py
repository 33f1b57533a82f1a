"""The team in this folder as a LangGraph graph. langgraph.json names it, so `langgraph dev` serves it."""

from pathlib import Path

from studio import Agency

graph = Agency.load(Path(__file__).parent).as_graph()
