"""The bundled recipes. Each names its plugins and defaults, and holds no algorithm."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("recipe", "custom", "sonorant_recipes.custom:Custom")
    register("recipe", "an4", "sonorant_recipes.an4:An4")
    register("recipe", "alphadigits", "sonorant_recipes.alphadigits:Alphadigits")
    register("recipe", "switchboard", "sonorant_recipes.switchboard:Switchboard")
    register("recipe", "librispeech", "sonorant_recipes.librispeech:Librispeech")
    register("recipe", "deterding", "sonorant_recipes.deterding:Deterding")
    register("recipe", "mocha", "sonorant_recipes.mocha:Mocha")
