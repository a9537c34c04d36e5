"""Tools for the authors of plugins: a template and a conformance check of each kind."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("command", "new-plugin", "sonorant_authoring.new_plugin:write_package")
    register("command", "check", "sonorant_authoring.checks:run_checks")
    for name in ("tone_batch", "tone_corpus", "tone_speech", "tone_takes"):
        register("command", name, f"sonorant_authoring.miniature:{name}")
