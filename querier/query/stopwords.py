"""The stop words of each language, with their weights."""

from collections.abc import Mapping, Sequence
from functools import cache

from tse_common.text.words import fold

# A stop word is never required. A weak one still scores a little, since it may tell "log in" from "log out".
WEAK_STOPWORD = 0.25
STOPWORDS_OF_A_SENTENCE = 2  # A query with so many is a sentence, and identifies its language.

# The published English list has words such as "copy" and "date", so English has lists of its own.
_ENGLISH = """
    a about also am an and any anybody anyone are as at be been being but by can could did do does doing for
    from had has have he her him his how i i'd i'll i'm i've if in into is it it's its me might my no not of
    on or our please s she should so some someone such t than that the their them then there there's these
    they this those to us was we were what what's whats when where which who whom whose why will with would
    you your
"""
_WEAK_ENGLISH = """
    after all another before between both can't cannot cant didn't didnt doesn't doesnt don't dont down
    during each every isn't isnt just many more most much must need off only other out over own same something
    through too under up use used using versus very via vs want way while within without won't wont
"""
# The other lists are broad too, so only their short words, such as articles, count for nothing.
LONGEST_SURE_STOPWORD = 3
_LIST_NAMES = {"sr": "hr"}  # Languages that borrow the list of a close one.
# Question words that the published lists lack. There is no list for Nepali, Tamil or Yiddish.
_UNLISTED = {
    "ar": "لماذا يمكن يمكنني",
    "el": "γιατί μπορώ",
    "eo": "kie kiel",
    "et": "kuidas kus miks millal",
    "fr": "est-ce puis-je peut-on",
    "ga": "cá cad cathain conas",
    "hi": "कब कहाँ कैसे क्या क्यों मुझे मेरा मेरी मैं",
    "hy": "երբ իմ ինչ ինչու ինչպես որտեղ",
    "it": "posso",
    "ja": "いい いつ ください する すれば どう どうすれば どうやって どこ なぜ ますか",
    "ko": "나요 무엇 어디 언제 인가요 하나요 합니까 해야",
    "lt": "aš galiu",
    "ne": "एक कसरी कहाँ कहिले का कि किन की कुन के को गर्ने छ छन् त्यो पनि म मा मेरो यो र लाई ले हो",
    "pl": "mogę",
    "ru": "моего моей мою",
    "sr": "gde mogu šta zašto где да зашто и за из ја је како када ли могу мој на од са се у шта",
    "ta": "அது அந்த இது இந்த எங்கே எது என் என்ன எப்படி எப்போது எவ்வாறு ஏன் ஒரு நான் மற்றும் யார்",
    "th": "ฉัน ทำไม ที่ไหน ผม ยังไง เมื่อไร อย่างไร อะไร ไหม",
    "yi": "אַ און איז איך אין די דאָס דער וואָס וואו ווי ווען מײַן מיט פֿאַר פֿאַרוואָס פֿון צו קען",
    "zh": "应该 怎样 请问",
}


def stopword_weights(words: Sequence[str], languages: Sequence[str]) -> Mapping[str, float]:
    """The weight of each folded stop word, in the language that has the most among these words.

    One stop word cannot identify a language, as "tag" and "bin" are German ones. Then the main one is used.
    """
    counts = _stopword_counts(words, languages)
    likeliest = max(counts, key=counts.__getitem__)
    return stopwords_of(likeliest if counts[likeliest] >= STOPWORDS_OF_A_SENTENCE else next(iter(counts)))


def language_of_sentence(words: Sequence[str], languages: Sequence[str]) -> str | None:
    """The one of the languages that has the most stop words among these words, if they make a sentence."""
    counts = _stopword_counts(words, languages)
    most = max(counts.values())
    leaders = [language for language, count in counts.items() if count == most]
    return leaders[0] if len(leaders) == 1 and most >= STOPWORDS_OF_A_SENTENCE else None


@cache
def stopwords_of(language: str) -> Mapping[str, float]:
    if language == "en":
        return dict.fromkeys(_ENGLISH.split(), 0.0) | dict.fromkeys(_WEAK_ENGLISH.split(), WEAK_STOPWORD)
    from stopwordsiso import stopwords  # It loads every list, which an English site need not wait for.

    listed = [*sorted(stopwords(_LIST_NAMES.get(language, language))), *_UNLISTED.get(language, "").split()]
    return {fold(word): WEAK_STOPWORD if len(word) > LONGEST_SURE_STOPWORD else 0.0 for word in listed}


def _stopword_counts(words: Sequence[str], languages: Sequence[str]) -> dict[str, int]:
    """How many of the words are stop words in each of the languages, and in English."""
    folded = [fold(word) for word in words]
    return {
        language: sum(map(stopwords_of(language).__contains__, folded)) for language in [*languages, "en"]
    }
