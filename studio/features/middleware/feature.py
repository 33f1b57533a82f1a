"""Where middleware plugs in. The steps are slow to import, so they load on first use."""

from langchain_core.messages import AIMessage, ToolMessage
from langgraph.errors import GraphBubbleUp, GraphInterrupt

from studio.config.middleware import hook_of
from studio.core.hooks import Answer, ModelHandler, ModelRequest, ModelResponse, ToolHandler, ToolRequest
from studio.core.messages import ModelRetry
from studio.errors import RunFailed, cause_of, log
from studio.features.middleware.hooks import Hooks
from studio.features.middleware.state import MiddlewareState
from studio.features.shared.turn import StoredFeature
from studio.text import first_words


class Middleware(StoredFeature):
    """Runs an agent's `middleware` around its model calls and its tool calls."""

    async def awrap_model_call(self, request: ModelRequest, handler: ModelHandler) -> ModelResponse:
        """Get a response through the middleware. Whatever that raises stops the turn."""
        task, agent = request.task, request.task.role.agent
        if not agent.middleware:
            return await handler(request)
        from studio.features.middleware.model_step import ModelStep

        step = ModelStep(self.turn, request, handler)
        try:
            return await step.run()
        except GraphInterrupt:
            cause = "can pause only in wrap_tool_call. Ask there, or use needs_approval."
        except (GraphBubbleUp, RunFailed):
            raise
        except Exception as error:
            if step.failure and error is step.failure.error:
                raise step.failure from None
            log(f"{agent.name}'s middleware failed.", error)
            cause = f"raised {first_words(cause_of(error), 300).rstrip('.')}. Resume, or send a new message."
        raise RunFailed(f"{agent.name} (thread {task.thread_id}) stopped: its {step.hooks.active} {cause}")

    async def awrap_tool_call(self, request: ToolRequest, handler: ToolHandler) -> ToolMessage:
        """Get a result through the middleware."""
        if not any(hook_of(each, "wrap_tool_call") for each in request.task.role.agent.middleware):
            return await handler(request)
        from studio.features.middleware.tool_step import run_call

        return await run_call(self.turn, request, handler)

    async def acheck_answer(self, answer: Answer) -> None:
        """Have text that the engine put into an answer pass the same hooks as the model's own."""
        task, agent = answer.task, answer.task.role.agent
        if failure := answer.note.get("model_failed"):
            answer.unmet.append({"agent": agent.name, "reason": f"Its middleware answered for it. {failure}"})
        if not (agent.middleware and (answer.note.get("filled") or "references" in answer.note)):
            return
        hooks, state = Hooks(self.turn, task), MiddlewareState(agent.middleware, (), ())
        state.update({"messages": [task.text, AIMessage(answer.text)]})
        try:
            await hooks.run("after_model", state)
        except GraphBubbleUp:
            raise
        except Exception as error:
            raise ModelRetry(
                f"{hooks.active} refused the answer: {first_words(cause_of(error), 300)}"
            ) from None
        answer.text = next((str(it.text) for it in reversed(state.messages) if it.type == "ai"), "")
        answer.note["model_calls"] = [*answer.note.get("model_calls", ()), *hooks.made]
