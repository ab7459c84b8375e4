"""What class names say about an element. Style sheets are not fetched, so conventions must serve."""

import re
from enum import StrEnum
from functools import lru_cache

_PLAIN_NAME = re.compile(r"[\w-]{1,60}", re.ASCII)
_LONGEST_ATTRIBUTE = 1000


class ClassRole(StrEnum):
    """Each value is a pattern for a whole class name, in lower case."""

    LINE_NUMBER = r".*(line[-_]?(no|nr|num)|ln-num|blob-num|gutter).*|lnt?|gl"
    PERMALINK = r".*(permalink|header-?link|hash-link|anchor).*"
    ICON_FONT = r"material-(icons|symbols).*"  # These draw a word such as "content_copy" as a picture.
    OFF_SCREEN = r".*(sr-only|visually-?hidden|screen-?reader|assistive-text|show-for-sr).*|a11y"
    HIDDEN = r"(is-)?hidden|hide|d-none"
    SCRIPT_NOTICE = r".*(no-?(js|script|javascript)|(js|javascript)-(disabled|required|warning|off)).*"
    BADGE = r"(.*[-_])?(badge|chip|pill|tag|tab)|label|vpbadge|(d-)?inline-(block|flex)"
    NOTE_MARK = r".*(footnote|sidenote|noteref|citation).*|fn(-?ref)?"
    TABLE_OF_CONTENTS = r"(.*[-_])?(toc|table-?of-?contents)"
    ADMONITION = (
        r"(theme-)?admonition|callout|custom-block|(markdown-)?alert|starlight-aside|note(card)?|tip|warning"
        r"|caution|important"
    )


@lru_cache(2**14)
def roles_in(attribute: bytes) -> tuple[tuple[ClassRole, str], ...]:
    """The names in a class attribute that have a meaning, each with that meaning."""
    value = attribute[:_LONGEST_ATTRIBUTE].decode(errors="replace").strip("\"'")
    names = filter(_PLAIN_NAME.fullmatch, value.split())
    return tuple((role, name) for name in names if (role := _role_of(name.lower())))


@lru_cache(2**14)
def _role_of(name: str) -> ClassRole | None:
    return next((role for role in ClassRole if re.fullmatch(role, name)), None)
