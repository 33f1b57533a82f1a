"""The features that are on, in order. ../core/hooks.py says how a feature plugs in.

An earlier feature is wrapped around the later ones: it sees a request first, and what comes back last.
Answers are checked, and tasks prepared, from the top down. A new feature usually belongs just above
`Retakes`, where it sees reused replies too.
"""

from studio.core.hooks import Feature
from studio.features.agents_used import AgentsUsed
from studio.features.approval import Approval
from studio.features.checks import InputChecks, OutputChecks
from studio.features.graph_workers import GraphWorkers
from studio.features.handoffs import Handoffs, TransferTools
from studio.features.history.feature import History
from studio.features.incomplete import IncompleteReports
from studio.features.limits import CallLimits
from studio.features.messaging import Messaging
from studio.features.middleware.feature import Middleware
from studio.features.model_calls import ModelCalls
from studio.features.must_call.feature import MustCall
from studio.features.python_tools.feature import PythonTools, ReturnDirect
from studio.features.receives import Receives
from studio.features.references import References
from studio.features.retakes.feature import LiveEffects, Retakes
from studio.features.reviews.feature import Reviews
from studio.features.sections.feature import Sections
from studio.features.tracing import Tracing
from studio.features.understudy import UnderstudyGuard

FEATURES: list[type[Feature]] = [
    # These decide whose task it is, and what the task says.
    Handoffs,
    Tracing,
    AgentsUsed,
    Receives,
    ReturnDirect,
    References,
    # These hold an agent to its contracts, whoever writes its replies.
    InputChecks,
    MustCall,
    Sections,
    OutputChecks,
    Reviews,
    IncompleteReports,
    # Past this point things cost money or act on the world, so a retake answers here if it can.
    Retakes,
    UnderstudyGuard,
    Approval,
    LiveEffects,
    # These do the work.
    CallLimits,
    Middleware,
    GraphWorkers,
    TransferTools,
    Messaging,
    PythonTools,
    History,
    ModelCalls,
]
