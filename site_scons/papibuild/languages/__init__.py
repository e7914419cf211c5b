"""The bindings. NAME.py has a language's record, and NAME.sh the packages that sconsw installs."""

import importlib
import pkgutil

from papibuild.language import Language

LANGUAGES: dict[str, Language] = {
    module.name: importlib.import_module(f"{__name__}.{module.name}").LANGUAGE
    for module in pkgutil.iter_modules(__path__)
}
