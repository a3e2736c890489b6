"""What is worked out of the waiting upload before it is loaded. Each answer is kept until it could differ."""

from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import streamlit as st

from kg.errors import InputError
from kg.language import language
from kg.loading.inputs import Found, Options, find_inputs
from kg.loading.report import LoadReport
from kg.readers.remembered import remembered
from kg.readers.survey import Survey, survey
from ui.explorer import workspace
from ui.explorer.views.data import waiting


def surveys(choices: waiting.Choices) -> list[Survey]:
    """Every table of the waiting files, and of those in their archives."""
    options = Options.parse(**choices.options(), home=workspace.graph().home)
    return [table for path in waiting.files() for table in _tables_in(path, options)]


def rehearsal(choices: waiting.Choices) -> LoadReport | str:
    """What the load would do, or why it would be refused."""
    memory = repr(remembered(workspace.graph().home))
    key = workspace.state().version, waiting.stamp(), repr(choices.options()), memory, language()
    return _rehearsal(key, choices.options())


def _tables_in(path: Path, options: Options) -> list[Survey]:
    try:
        inputs, _ = find_inputs([path], options)
        return [table for found in inputs for table in _survey(_key(found, options), found, options)]
    except InputError as error:
        return [Survey(path.name, problem=str(error))]


def _key(found: Found, options: Options) -> str:
    """A correction of one file leaves the surveys of the others as they are."""
    rules = [rule for rule in options.mapping.table if fnmatch(found.name.lower(), rule.file.lower())]
    asked = rules, options.mapping.remembered, options.as_of, options.fund
    return repr((found.content, found.member, found.modified, asked, language()))


@st.cache_resource(max_entries=500, show_spinner=False)
def _survey(key: str, _found: Found, _options: Options) -> list[Survey]:
    return survey(_found.name, _found.data(), _options.mapping, _options.as_of, _options.fund)


@workspace.recent
def _rehearsal(key: tuple[Any, ...], _options: dict[str, Any]) -> LoadReport | str:
    try:
        return workspace.graph().load(*waiting.files(), compare=True, **_options)
    except InputError as error:
        return str(error)
