"""The notebook widget that runs a team. `controller` does the work, and `panel` draws it."""

from studio.views.explorer.controller import Explorer as Explorer
