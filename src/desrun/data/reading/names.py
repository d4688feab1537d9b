"""What a column's name says about it. The patterns match whole names, as `as_words` spells them."""

import re

_PERSON = (
    "patient|pat|pt|subject|subj|participant|respondent|volunteer|donor|customer|cust|client|person"
    "|user|student|employee|emp|member|passenger|player|driver|author|writer|speaker|individual"
)
_THING = (
    "account|acct|animal|case|contract|device|household|invoice|loan|machine|mouse|order|policy"
    "|rat|record|sample|session|specimen|study|transaction|child|hospital"
)
_NUMBER = "no|nr|nbr|num|number|code|key|ref|idx|index"

# Always an identifier: id, CustomerID, subject_no.
IDENTIFIER = re.compile(
    rf"(.* )?(id|pid|uuid|guid|identifier|mrn|ssn|({_PERSON}|{_THING}|row|usubj)id)|id .*"
    rf"|id({_PERSON})|(.* )?({_PERSON}) ?({_NUMBER})"
)
PERSON = re.compile(_PERSON)
# An identifier if it has many values: patient, speaker_name, order_no.
OWNER = re.compile(rf"({_PERSON})( ?name)?|name|(.* )?({_THING}) ?({_NUMBER})")
# An identifier if nearly every row has a whole number of its own.
SERIAL = re.compile(
    rf"(.* )?(no|nr|(code|key|serial|ref|reference|phone|row)( number)?)"
    rf"|num|number|index|idx|{_THING}"
)
UNNAMED = re.compile(r"unnamed \d+( \d+)?|level 0|rownames")
DATE = re.compile(r"(.* )?((?<!\bto )date|datetime|timestamp|dob)|date of .*|(created|updated) at")
PROSE = re.compile(r"(comment|remark)s?|notes|e ?mail|((first|last|full) |sur)name")


def as_words(name: str) -> str:
    """Lower-case words with spaces between: patientID, Patient_Id and "patient id" alike."""
    split = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=ID)(?=[A-Z][a-z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", split)).lower()


def names_person(name: str) -> bool:
    """Whether a column's name speaks of a patient, a customer or the like."""
    return bool(re.search(rf"\b(({_PERSON})(id|{_NUMBER})?|mrn|ssn)\b", as_words(name)))


def names_entity(name: str) -> bool:
    """Whether a column is named for whose row it is. A type_id stands for a category instead."""
    words = as_words(name)
    category = re.search(r"\b(type|category|class|label|status|kind)\b", words)
    return bool(IDENTIFIER.fullmatch(words) or OWNER.fullmatch(words)) and not category
