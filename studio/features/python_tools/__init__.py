"""`tools`: running a user's Python functions and LangChain tools."""
