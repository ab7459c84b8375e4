"""Parses the API's search parameters, which are generated from the declaration of `Options`."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import HTTPException, Query, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError, create_model

from querier.query.options import OPTIONS, Match, Options

MAX_LIMIT = 100
MAX_OFFSET = 1_000_000
MAX_LANGUAGES = 8
_LANGUAGE = re.compile(r"\s*([a-z]{2,3}(?:-[a-z0-9]{1,8})*)\s*(?:;\s*q=([01](?:\.\d{0,3})?)\s*)?")
_OPTIONS = [option for option in OPTIONS if option.is_remote]
_REPEATABLE = [option.parameter for option in _OPTIONS if option.type == Sequence[str]]


class SearchQuery(BaseModel):
    q: Annotated[str, Field(description="The query.")]
    limit: Annotated[int, Field(ge=1, le=MAX_LIMIT, description="How many hits to give.")] = 10
    offset: Annotated[int, Field(ge=0, le=MAX_OFFSET, description="How many hits to skip.")] = 0
    any: Annotated[bool, Field(description="The same as match=any.")] = False


_FIELDS: dict[str, Any] = {
    option.parameter: (option.type, Field(option.default, description=option.help)) for option in _OPTIONS
}
_Parameters = create_model("Parameters", __base__=SearchQuery, **_FIELDS)


def read_search(request: Request, default_match: Match = "all") -> tuple[SearchQuery, Options]:
    """Validates all parameters in one call. FastAPI would take them one at a time, which is slow."""
    given = request.query_params
    try:
        query = _Parameters.model_validate({**given, **{name: given.getlist(name) for name in _REPEATABLE}})
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error
    values = {option.name: getattr(query, option.parameter) for option in _OPTIONS}
    if "match" not in given:
        values["match"] = "any" if query.any else default_match
    elif query.any and values["match"] != "any":
        raise HTTPException(400, f"any=true means match=any, so it cannot go with match={values['match']}.")
    return query, Options(**values, languages=accepted_languages(request))


def search_parameters(parameters: Annotated[_Parameters, Query()]) -> None:  # type: ignore[valid-type]
    """As a route's dependency, lists in OpenAPI what `read_search` takes."""


def accepted_languages(request: Request) -> list[str]:
    """The tags in Accept-Language, the most wanted first."""
    items = request.headers.get("accept-language", "").lower().split(",", MAX_LANGUAGES)[:MAX_LANGUAGES]
    weights = {found[1]: float(found[2] or 1) for found in map(_LANGUAGE.fullmatch, items) if found}
    return sorted((tag for tag in weights if weights[tag]), key=lambda tag: -weights[tag])
