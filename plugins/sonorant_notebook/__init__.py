"""What makes the toolkit a library: checked arguments, data in memory, records and pictures."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("command", "check-arguments", "sonorant_notebook.checking:checked_call")
    register("command", "stage-arguments", "sonorant_notebook.staging:staged_call")
    register("command", "word-records", "sonorant_notebook.records:word_records")
    register("command", "phone-records", "sonorant_notebook.records:phone_records")
    register("command", "plot", "sonorant_notebook.plotting:plot")
