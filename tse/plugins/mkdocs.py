"""The MkDocs plugin: `plugins: [tse]` in mkdocs.yml."""

import logging
import re
from html import escape
from types import SimpleNamespace
from typing import Any

from mkdocs.config import Config, config_options
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import BasePlugin, CombinedEvent, event_priority

from tse.building import run_command
from tse.plugins import FULL_PAGE, UNSUPPORTED
from tse_common.errors import TseError, require_posix

SCRIPT = "tse/embed.js"
# The search fields of the themes mkdocs, readthedocs and Material.
THEME_FIELDS = "[data-bs-target='#mkdocs_search_modal'], #rtd-search-form, .md-search, label[for=__search]"
SLASH_KEY_CODE = 191
# A theme shows its search field only if it finds one of these among the plugins.
THEME_PLUGINS = ("search", "material/search")
_DUMMY_PLUGIN: Any = SimpleNamespace(config=SimpleNamespace(enabled=True))
# Material's script starts its own search, and fetches an index, where it finds these attributes.
_MATERIAL_HOOKS = re.compile(r'(class="md-search(?:__form)?") (?:data-md-component|name)="search"')
_THEME_RESULTS = re.compile(r'<form id="content_search".*?</div>', re.DOTALL)

log = logging.getLogger("mkdocs.plugins.tse")


class Settings(Config):  # type: ignore[no-untyped-call]
    exclude = config_options.ListOfItems(config_options.Type(str), default=[])
    messages = config_options.Optional(config_options.File(exists=True))
    opener = config_options.Type(str, default=THEME_FIELDS)


class SearchPlugin(BasePlugin[Settings]):  # type: ignore[no-untyped-call]
    is_supported = False

    def on_config(self, config: MkDocsConfig) -> None:
        try:
            require_posix()
        except TseError as error:
            log.warning(UNSUPPORTED, error)
            return
        self.is_supported = True
        script = config_options.ExtraScriptValue(SCRIPT)
        script.defer = True
        if SCRIPT not in map(str, config.extra_javascript):
            config.extra_javascript.append(script)
        if config.theme.get("include_search_page"):
            config.theme.static_templates.add("search.html")
        if "search" in config.theme.get("shortcuts", {}):  # Its "s" would open the theme's own dialog.
            config.theme["shortcuts"]["search"] = SLASH_KEY_CODE

    def on_env(self, env: Any, /, *, config: MkDocsConfig, **_: Any) -> None:
        """The dummy is registered only while pages are rendered, so that other plugins do not use it."""
        if self.is_supported:
            for name in THEME_PLUGINS:
                config.plugins.setdefault(name, _DUMMY_PLUGIN)

    @event_priority(50)  # Before a minifier drops the quotes.
    def on_post_page(self, output: str, /, **_: Any) -> str:
        before, source, after = _MATERIAL_HOOKS.sub(r"\1", output).rpartition(f'{SCRIPT}"')
        return f'{before}{source} data-opener="{escape(self.config.opener)}"{after}' if source else output

    @event_priority(50)
    def on_post_template(self, output: str, /, *, template_name: str, **_: Any) -> str:
        if self.is_supported and template_name == "search.html":
            output = _THEME_RESULTS.sub(FULL_PAGE, output)
        return self.on_post_page(output)

    def _remove_dummy(self, *, config: MkDocsConfig) -> None:
        for name in THEME_PLUGINS:
            if config.plugins.get(name) is _DUMMY_PLUGIN:
                del config.plugins[name]

    def _write_bundle(self, *, config: MkDocsConfig) -> None:
        if not self.is_supported:
            return
        own_pages = [f"^/{re.escape(name)}$" for name in sorted(config.theme.static_templates)]
        options = {"messages": self.config.messages, "exclude": [*own_pages, *self.config.exclude]}
        try:
            run_command("bundle", [config.site_dir], options)
        except TseError as error:
            raise PluginError(str(error)) from error

    # The bundle comes last, once other plugins have written their pages.
    on_post_build = CombinedEvent(event_priority(100)(_remove_dummy), event_priority(-100)(_write_bundle))
