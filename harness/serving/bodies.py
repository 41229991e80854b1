"""From a request's bytes to its route's model, with refusals that are short and never send the input back."""

import json

from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException


def parse_body(body: bytes, model: type[BaseModel], most_items: int) -> BaseModel:
    content, faults = _json(body), []
    for value in content.values() if isinstance(content, dict) else ():
        if isinstance(value, list) and len(value) > most_items:
            faults.append(f"There are {len(value):,} items, and the limit is {most_items:,}")
            # A million tiny items would take seconds to validate, but the first may show another fault.
            del value[most_items:]
    try:
        request = model.model_validate(content)
    except ValidationError as error:
        for fault in error.errors(include_url=False, include_context=False, include_input=False)[:3]:
            place = ".".join(map(str, fault["loc"])) or "body"
            faults.append(f"{place:.100}: {fault['msg'].removeprefix('Value error, ')}")
    if faults:
        raise HTTPException(422, "; ".join(faults)[:500].encode(errors="replace").decode())
    return request


def _json(body: bytes) -> object:
    try:
        return json.loads(body)
    except json.JSONDecodeError as error:
        raise HTTPException(422, f"The body is not JSON: {error.msg}, at character {error.pos}.") from None
    except UnicodeDecodeError:
        raise HTTPException(400, "The body is not UTF-8.") from None
    except (ValueError, RecursionError):
        raise HTTPException(400, "The body is nested too deeply, or has too long a number.") from None
