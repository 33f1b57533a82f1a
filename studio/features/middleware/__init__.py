"""`middleware`: LangChain's `AgentMiddleware` on any agent, called as `create_agent` calls it."""
