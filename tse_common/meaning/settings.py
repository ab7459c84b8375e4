"""What an index records of its search by meaning."""

from dataclasses import dataclass

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_PASSAGES = 256


@dataclass(frozen=True)
class MeaningSettings:
    model: str  # Its name on Hugging Face, or the absolute path of its folder.
    revision: str
    languages: list[str]  # Those that the model knows. Empty: all.
    passages: int = 0  # The most to embed of a page. 0: as many as the size of the site allows.
    query_prefix: str | None = None  # The owner's. None: the model's own prompt.
    passage_prefix: str | None = None

    def knows(self, tag: str) -> bool:
        """Whether the model reads a language. A page that names none is taken for English."""
        return not self.languages or (tag.lower().partition("-")[0] or "en") in self.languages
